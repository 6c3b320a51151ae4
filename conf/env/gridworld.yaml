# @package _global_
env:
  name: gridworld
  kind: grid
  # S start, G goal, T trap, # wall, . floor
  map: |
    S...
    .T..
    ....
    ...G
  step_reward: -0.01
  goal_reward: 1.0
  trap_reward: -1.0
  slip: 0.0
  wind: []
  headings: false
  hide_heading: false
  max_steps: 100
  has_goal: true
algo: { gamma: 0.95 }
head: { v_min: -1.0, v_max: 1.0 }
