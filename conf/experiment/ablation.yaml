# @package _global_
question: What are replay, the target network and Double Q-learning each worth?
score: final_return

sweep:
  env: [cartpole, acrobot]
  seed: range(20)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]
  lunarlander: [steps=100000]

baseline: Full DQN
arms:
  - name: Full DQN
  - { name: No replay, overrides: [replay=off] }
  - { name: No target network, overrides: [target=off] }
  - { name: Neither, overrides: [replay=off, target=off] }
  - { name: Double, overrides: [double=on] }
