# @package _global_
defaults: [gym, _self_]

env:
  name: blackjack
  id: Blackjack-v1
  independent_episodes: true
  max_steps: 30
algo: { gamma: 1.0 }
head: { v_min: -1.0, v_max: 1.0 }
