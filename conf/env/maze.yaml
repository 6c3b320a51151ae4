# @package _global_
defaults: [grid, _self_]

env:
  name: maze
  map: |
    S..#......
    .#.#.####.
    .#...#....
    .####..##.
    ......#...
    .##.###.#.
    ..#.....#.
    #.#.###...
    ..#...#.##
    ....#....G
  headings: true
  max_steps: 500
  random_return: -4.888
  solved_return: 0.769
