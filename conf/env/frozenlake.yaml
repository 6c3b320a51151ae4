# @package _global_
defaults: [gym, _self_]

env:
  name: frozenlake
  id: FrozenLake-v1
  independent_episodes: true
  max_steps: 100
  has_goal: true
head: { v_min: 0.0, v_max: 1.0 }
