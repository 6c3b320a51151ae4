# @package _global_
algo: { lr: 0.01 }
steps: 1000000
