# @package _global_
algo: { lr: 0.02 }
steps: 500000
