# @package _global_
question: How long should the target network be held still?

sweep:
  env: [cartpole, acrobot]
  seed: range(10)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]

baseline: No target network
arms:
  - { name: No target network, overrides: [target=off] }
  - { name: Period 10, overrides: [target.period=10] }
  - { name: Period 100, overrides: [target.period=100] }
  - { name: Period 300, overrides: [target.period=300] }
  - { name: Period 1k, overrides: [target.period=1000] }
  - { name: Period 3k, overrides: [target.period=3000] }
