# @package _global_
algo: { lr: 4.0e-3, lr_decay: 1.0, train_every: 2, reward_scale: 0.1 }
epsilon: { end: 0.1 }
target: { period: 100 }
net: { normalize: true }
