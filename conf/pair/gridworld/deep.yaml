# @package _global_
algo: { lr: 2.0e-3, lr_decay: 1.0, train_every: 4 }
steps: 20000
