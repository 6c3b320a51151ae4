# @package _global_
algo: { lr: 1.0, lr_power: 0.8 }
