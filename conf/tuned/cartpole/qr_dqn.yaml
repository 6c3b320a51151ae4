# @package _global_
algo: { lr: 2.0e-3, reward_scale: 1.0 }
epsilon: { end: 0.05 }
