# @package _global_
algo: { lr: 0.3, lr_decay: 1.0 }
epsilon: { end: 0.01, share: 0.5 }
steps: 1000000
