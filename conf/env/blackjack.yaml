# @package _global_
defaults: [gym, _self_]

env:
  name: blackjack
  id: Blackjack-v1
  independent_episodes: true
  max_steps: 30
  random_return: -0.394
  solved_return: -0.043
algo: { gamma: 1.0 }
head: { v_min: -1.0, v_max: 1.0 }
eval: { points: 4, episodes: 8000 } # a hand's result is mostly luck
