# @package _global_
algo: { lr: 0.5 }
epsilon: { name: constant, start: "${.end}", end: 0.1 }
steps: null
episodes: 500
