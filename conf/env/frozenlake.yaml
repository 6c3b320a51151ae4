# @package _global_
defaults: [gym, _self_]

env:
  name: frozenlake
  id: FrozenLake-v1
  independent_episodes: true
  max_steps: 100
  random_return: 0.014
  solved_return: 0.74
  has_goal: true
head: { v_min: 0.0, v_max: 1.0 }
eval: { episodes: 500 } # fewer would not tell a good policy from a fair one
