# @package _global_
question: What does DQN score over many seeds with the settings of CleanRL?
score: final_return

sweep:
  env: [cartpole, acrobot, mountaincar]
  seed: range(10)
overrides: [algo=dqn]

# Every setting is stated, so that our own tuned defaults play no part.
steps: 500000
algo:
  gamma: 0.99
  lr: 2.5e-4
  lr_decay: 0.0
  initial_value: 0.0
  reward_scale: 1.0
  batch_size: 128
  train_every: 10
  updates: 1
  warmup: 10000
  loss: squared
  max_grad_norm: null
  adam_eps: 0.5e-8 # CleanRL's loss is twice ours, which to Adam is the same as half its epsilon
epsilon: { name: linear, start: 1.0, end: 0.05, clock: step, share: 0.5, duration: null }
replay: { capacity: 10000 }
target: { period: 500 }
net: { hidden: [120, 84], normalize: false }
