# Your own experiment: python -m bench experiment=examples/inventory.yaml
question: Does a table or a network stock the shop better, and does either need a long horizon?

steps: 20000
overrides:
  - env=gym
  - env.id=examples.inventory:Inventory-v0
sweep:
  seed: range(5)

arms:
  - { name: Table, overrides: [algo=q_learning, algo.gamma=0.9] }
  - { name: Greedy table, overrides: [algo=q_learning, algo.gamma=0] }
  - { name: Network, overrides: [algo=dqn, algo.gamma=0.9] }
