# @package _global_
algo: { lr: 2.0e-3, lr_decay: 1.0, train_every: 2, reward_scale: 0.2, adam_eps: 1.0e-4 }
epsilon: { end: 0.1, share: 0.08 }
target: { period: 100 }
# These bounds magnify the pole's state beside the cart's.
env: { low: [-4.8, -3.0, -0.1, -1.0], high: [4.8, 3.0, 0.1, 1.0] }
net: { normalize: true }
