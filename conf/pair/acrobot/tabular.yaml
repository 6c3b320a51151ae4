# @package _global_
# The two angular velocities alone do better than finer tables that also see the angles.
env: { bins: [1, 1, 1, 1, 6, 6] }
algo: { lr: 0.3, lr_decay: 1.0 }
epsilon: { end: 0.01, share: 0.5 }
steps: 1000000
