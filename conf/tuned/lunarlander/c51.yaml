# @package _global_
# Tuned with n_step=3.
algo: { gamma: 0.99 }
target: { period: 100 }
net: { hidden: [64, 64, 64, 64] }
