# @package _global_
algo:
  { gamma: 0.987, lr_decay: 1.0, train_every: 2, reward_scale: 0.2, loss: huber, max_grad_norm: 1.0 }
target: { period: 100 }
# Narrow bounds magnify the small positions and speeds that decide a landing, and `log` keeps a
# tumbling lander's large ones from blowing Q up.
env:
  low: [-0.2, 0.0, -0.2, -0.2, -0.3, -0.3, 0.0, 0.0]
  high: [0.2, 0.4, 0.2, 0.2, 0.3, 0.3, 1.0, 1.0]
net: { hidden: [128, 128, 128], normalize: log }
