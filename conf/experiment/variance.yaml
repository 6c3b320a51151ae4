# @package _global_
question: How much of the spread between runs comes from the environment, and how much from the agent?
# Final returns bunch at the ceiling, and leave little variance to split.
score: auc

sweep:
  env: [cartpole, acrobot]
  env_seed: range(8)
  agent_seed: range(8)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]

arms:
  - name: DQN
