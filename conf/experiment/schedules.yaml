# @package _global_
question: Does the shape of the ε schedule matter, or only how soon it reaches its floor?
score: auc

sweep:
  env: [maze, frozenlake, cartpole]
per_env:
  maze: [algo=q_learning, seed=range(20), eval.points=100, eval.episodes=5]
  frozenlake: [algo=q_learning, seed=range(20)]
  cartpole: [algo=dqn, seed=range(10)]

# At each speed, the three decays fall from 1 to 0.05 in the same share of the budget. For that the
# multiplicative one derives its factor, and applies it once an episode. A constant cannot decay,
# so it takes a high, a middling and a low value.
baseline: Linear, slow
arms:
  - overrides: [epsilon.share=0.8]
    arms:
      - { name: "Linear, slow", overrides: [epsilon=linear] }
      - { name: "Exponential, slow", overrides: [epsilon=exponential] }
      - name: Multiplicative, slow
        overrides: &multiplicative [epsilon=multiplicative, epsilon.factor=null, epsilon.clock=episode]
      - { name: Constant 0.2, overrides: [epsilon=constant, epsilon.start=0.2] }
  - overrides: [epsilon.share=0.25]
    baseline: Linear, moderate
    arms:
      - { name: "Linear, moderate", overrides: [epsilon=linear], baseline: "Linear, slow" }
      - { name: "Exponential, moderate", overrides: [epsilon=exponential] }
      - { name: "Multiplicative, moderate", overrides: *multiplicative }
      - { name: Constant 0.1, overrides: [epsilon=constant, epsilon.start=0.1] }
  - overrides: [epsilon.share=0.02]
    baseline: Linear, fast
    arms:
      - { name: "Linear, fast", overrides: [epsilon=linear], baseline: "Linear, slow" }
      - { name: "Exponential, fast", overrides: [epsilon=exponential] }
      - { name: "Multiplicative, fast", overrides: *multiplicative }
      - { name: Constant 0.02, overrides: [epsilon=constant, epsilon.start=0.02] }
  # head.v_max bounds each environment's discounted return: 1, 1 and 100.
  - overrides: [epsilon=constant, "algo.initial_value=${head.v_max}"]
    arms:
      - { name: "Optimistic, greedy", overrides: [epsilon.start=0] }
      - { name: "Optimistic, constant 0.1", overrides: [epsilon.start=0.1] }
