# @package _global_
question: What does each part of Rainbow add to DQN, and what does Rainbow lose without it?

sweep:
  env: [cartpole, acrobot]
  seed: range(10)
per_env:
  cartpole: [steps=50000]
  acrobot: [steps=50000]
  lunarlander: [steps=100000]

# Every arm is algo=dqn with switches, so that all have the same base settings.
baseline: DQN
arms:
  - name: DQN
  - { name: DQN + double, overrides: [double=on] }
  - { name: DQN + dueling, overrides: [dueling=on] }
  - { name: DQN + prioritized, overrides: [replay=prioritized] }
  - { name: DQN + 3-step, overrides: [n_step=3] }
  - { name: DQN + categorical, overrides: [head=categorical] }
  - { name: DQN + noisy, overrides: [noisy=on, epsilon=constant, epsilon.end=0] }
  - overrides: [double=on, dueling=on, replay=prioritized, n_step=3, head=categorical]
    baseline: Rainbow
    arms:
      - overrides: [noisy=on, epsilon=constant, epsilon.end=0]
        arms:
          - { name: Rainbow, baseline: DQN }
          - { name: Rainbow − double, overrides: [double=off] }
          - { name: Rainbow − dueling, overrides: [dueling=off] }
          - { name: Rainbow − prioritized, overrides: [replay=on] }
          - { name: Rainbow − 3-step, overrides: [n_step=1] }
          - { name: Rainbow − categorical, overrides: [head=scalar] }
      - name: Rainbow − noisy
