# @package _global_
# Sutton and Barto, Example 6.5.
defaults: [gridworld, _self_]

env:
  name: windy
  map: |
    ..........
    ..........
    ..........
    S......G..
    ..........
    ..........
    ..........
  wind: [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]
  step_reward: -1.0
  goal_reward: -1.0
  max_steps: 1000
algo: { gamma: 1.0 }
head: { v_min: -100.0, v_max: 0.0 }
