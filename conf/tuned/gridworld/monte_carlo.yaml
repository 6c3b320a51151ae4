# @package _global_
algo: { lr: 0.01 }
