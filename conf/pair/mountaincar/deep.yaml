# @package _global_
# Small rewards keep the first values optimistic for longer, which is what finds the goal.
algo: { lr: 5.0e-4, lr_decay: 1.0, train_every: 2, reward_scale: 0.015 }
epsilon: { end: 0.01, share: 0.05 }
# Narrow bounds magnify the valley's floor, where every episode starts.
env: { low: [-0.8, -0.02], high: [-0.2, 0.02] }
net: { normalize: true }
