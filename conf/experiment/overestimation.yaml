# @package _global_
question: Does DQN overestimate its values, and does Double DQN mend that?

# Q* is known for the first two.
sweep:
  env: [max_bias, frozenlake, lunarlander]
  seed: range(10)
per_env:
  max_bias: [steps=5000, algo.warmup=100]
  frozenlake: [steps=50000]
  lunarlander: [steps=100000]

baseline: DQN
arms:
  - name: DQN
  - { name: Double, overrides: [double=on] }
