# @package _global_
question: How large a replay buffer is enough?

sweep:
  env: [cartpole, acrobot]
  seed: range(10)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]

baseline: Buffer 100k
arms:
  - { name: Buffer 100k, overrides: [replay.capacity=100000] }
  - { name: Buffer 10k, overrides: [replay.capacity=10000] }
  - { name: Buffer 3k, overrides: [replay.capacity=3000] }
  - { name: Buffer 1k, overrides: [replay.capacity=1000] }
  - { name: Buffer 300, overrides: [replay.capacity=300] }
  - { name: No replay, overrides: [replay=off] }
