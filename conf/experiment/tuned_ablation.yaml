# @package _global_
question: Does DQN without replay still lose when each arm has its own best learning rate?
tune: algo.lr

sweep:
  env: [cartpole, acrobot]
  algo.lr: [2.5e-4, 5.0e-4, 1.0e-3, 2.0e-3, 4.0e-3, 8.0e-3]
  seed: range(20)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]

baseline: Full DQN
arms:
  - name: Full DQN
  - { name: No replay, overrides: [replay=off] }
