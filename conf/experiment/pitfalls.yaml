# @package _global_
question: What does each classic mistake look like, and does the report name it?

# docs/diagnoses.md lists what each arm should set off.
overrides: [algo=q_learning]
sweep:
  seed: range(20)

baseline: Healthy
arms:
  - overrides: [env=gridworld]
    arms:
      - name: Healthy
      - { name: ε never falls, overrides: [epsilon=constant, epsilon.start=0.6] }
      - { name: Paid to wander, overrides: [env.step_reward=0.1] }
  - overrides: [env=maze]
    arms:
      - name: Healthy
      - { name: Hidden heading, overrides: [env.hide_heading=on] }
      - { name: Cap too short, overrides: [env.max_steps=25, env.step_reward=0] }
      - { name: Time limit as an ending, overrides: [env.max_steps=30, algo.timeout_terminates=on] }
      - { name: Delay is free, overrides: [algo.gamma=1, env.step_reward=0, algo.lr=1] }
      - { name: Too few steps, overrides: [steps=60000] }
  - overrides: [env=frozenlake]
    arms:
      - name: Healthy
      - { name: ε falls at once, overrides: [epsilon.duration=100, epsilon.end=0] }
      - { name: Step size 0.7, overrides: [algo.lr=0.7] }
      - { name: Step size 1.5, overrides: [algo.lr=1.5] }
      - { name: Ten evaluation episodes, overrides: [eval.episodes=10, steps=400000] }
  - overrides: [env=taxi]
    arms:
      - name: Healthy
      - { name: Short-sighted, overrides: [algo.gamma=0.1] }
  - overrides: [env=cartpole]
    arms:
      - name: Healthy
      - { name: Too many bins, overrides: [env.bins=100, steps=100000] }
