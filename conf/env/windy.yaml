# @package _global_
# Sutton and Barto, Example 6.5.
defaults: [grid, _self_]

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
  random_return: -932.9
  solved_return: -15.0
algo: { gamma: 1.0 }
head: { v_min: -100.0, v_max: 0.0 }
