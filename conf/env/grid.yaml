# @package _global_
# A grid of your own. See docs/environments.md.
env:
  name: grid
  kind: grid
  map: ??? # S start, G goal, T trap, # wall, . floor
  step_reward: -0.01
  goal_reward: 1.0
  trap_reward: -1.0
  slip: 0.0
  wind: []
  headings: false
  hide_heading: false
  max_steps: 100
  has_goal: true
head: { v_min: -1.0, v_max: 1.0 }
