# @package _global_
algo: { lr: 2.0e-3, gamma: 0.98 }
epsilon: { end: 0.15 }
