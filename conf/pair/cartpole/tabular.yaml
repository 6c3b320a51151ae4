# @package _global_
algo: { lr_decay: 1.0 }
steps: 1000000
