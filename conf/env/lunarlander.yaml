# @package _global_
defaults: [gym, _self_]

env:
  name: lunarlander
  id: LunarLander-v3
  independent_episodes: true
  max_steps: 1000
  low: [-1.0, -0.5, -2.0, -2.0, -1.5, -2.0, 0.0, 0.0]
  high: [1.0, 1.5, 2.0, 2.0, 1.5, 2.0, 1.0, 1.0]
  random_return: -185.0
  solved_return: 200.0
head: { v_min: -150.0, v_max: 150.0 }
