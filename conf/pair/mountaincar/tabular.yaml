# @package _global_
# Zeros are optimistic where every step costs 1, so the table explores without ε.
algo: { lr: 0.3, lr_decay: 1.0 }
epsilon: { end: 0.0, share: 0.2 }
eval: { episodes: 100 }
steps: 4000000
