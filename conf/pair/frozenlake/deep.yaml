# @package _global_
algo: { lr_decay: 1.0, train_every: 4 }
epsilon: { share: 0.5 }
