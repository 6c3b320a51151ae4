# @package _global_
algo: { lr_decay: 1.0, train_every: 2, reward_scale: 0.03 }
epsilon: { end: 0.02 }
