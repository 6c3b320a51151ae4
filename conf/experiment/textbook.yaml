# @package _global_
question: Do the classic results of Sutton and Barto hold, and does a table match a network?
score: train_return

arms:
  - overrides: [env=cliff, algo.lr=0.5, episodes=500] # Example 6.6
    sweep: { seed: range(100) }
    arms:
      - { name: Q-learning, overrides: [algo=q_learning] }
      - { name: SARSA, overrides: [algo=sarsa] }
      - { name: Expected SARSA, overrides: [algo=expected_sarsa] }
  - overrides: [env=max_bias] # Figure 6.5
    sweep: { seed: range(1000) }
    arms:
      - { name: Q-learning, overrides: [algo=q_learning] }
      - { name: Double Q-learning, overrides: [algo=double_q] }
  - overrides: [env=windy, algo.lr=0.5, epsilon=constant, episodes=500] # Example 6.5
    sweep: { seed: range(100) }
    arms:
      - { name: Q-learning, overrides: [algo=q_learning] }
      - { name: SARSA, overrides: [algo=sarsa] }
  # Monte Carlo against TD. Both learn on-policy, and each has its own tuned step size.
  - overrides: [env=maze, steps=300000]
    sweep: { seed: range(30) }
    arms:
      - { name: SARSA, overrides: [algo=sarsa] }
      - { name: Monte Carlo, overrides: [algo=monte_carlo] }
  - overrides: [env=cartpole]
    sweep: { seed: range(10) }
    arms:
      - { name: DQN, overrides: [algo=dqn] }
      - { name: "Table, as many steps", overrides: [algo=q_learning, steps=50000] }
      - { name: "Table, 20 times the steps", overrides: [algo=q_learning, steps=1000000] }
