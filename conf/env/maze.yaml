# @package _global_
defaults: [gridworld, _self_]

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
algo: { gamma: 0.99 }
