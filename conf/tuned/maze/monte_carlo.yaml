# @package _global_
algo: { lr: 0.03 }
steps: 1000000
