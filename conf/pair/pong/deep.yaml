# @package _global_
# Maxim Lapan's quick recipe. It explores for 100,000 of the default 500,000 steps.
algo: { lr: 1.0e-4, batch_size: 32, train_every: 1, warmup: 10000 }
epsilon: { end: 0.02, share: 0.2 }
replay: { capacity: 100000 }
target: { period: 1000 }
net: { hidden: [512], normalize: true }
