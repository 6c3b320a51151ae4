# @package _global_
defaults: [gym, _self_]

env:
  name: cliff
  id: CliffWalking-v1
  independent_episodes: true
  max_steps: 200
  random_return: -2079.1
  solved_return: -13.0
  has_goal: true
algo: { gamma: 1.0 }
head: { v_min: -200.0, v_max: 0.0 }
