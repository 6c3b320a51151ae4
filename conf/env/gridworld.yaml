# @package _global_
defaults: [grid, _self_]

env:
  name: gridworld
  map: |
    S...
    .T..
    ....
    ...G
  random_return: -0.868
  solved_return: 0.949
algo: { gamma: 0.95 }
