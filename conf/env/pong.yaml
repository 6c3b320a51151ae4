# @package _global_
defaults: [atari, _self_]

env:
  game: pong
  sticky_actions: 0.0 # as in the published scores
  random_return: -20.7
  solved_return: 14.6 # the human score, as listed by DeepMind's dqn_zoo
eval: { points: 5, episodes: 5 }
steps: 500000
