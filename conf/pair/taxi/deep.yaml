# @package _global_
algo: { lr: 2.0e-3, lr_decay: 1.0, train_every: 4 }
epsilon: { share: 0.5 }
steps: 200000
