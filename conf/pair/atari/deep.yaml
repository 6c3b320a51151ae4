# @package _global_
# The settings of RL Baselines3 Zoo, on standardised images.
algo: { lr: 1.0e-4, batch_size: 32, train_every: 4, warmup: 100000, loss: huber, max_grad_norm: 10.0 }
epsilon: { end: 0.01, share: 0.1 }
replay: { capacity: 100000 }
target: { period: 1000 }
net: { hidden: [512], normalize: true }
