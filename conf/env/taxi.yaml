# @package _global_
defaults: [gym, _self_]

env:
  name: taxi
  id: Taxi-v4
  independent_episodes: true
  max_steps: 200
  random_return: -771.1
  solved_return: 7.93
  has_goal: true
head: { v_min: -100.0, v_max: 20.0 }
eval: { episodes: 100 }
