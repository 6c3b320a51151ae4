# @package _global_
question: How far does DQN get on Pong in under an hour of one processor core?

# Five-step returns carry each point back faster, which pays for a quarter of the usual updates.
overrides:
  - env=pong
  - n_step=5
  - algo.train_every=4
  - algo.lr=2e-4
  - algo.adam_eps=1e-4
  - algo.lr_decay=0.8
  - epsilon.duration=50000
  - steps=450000
  - eval.points=6
  - eval.episodes=10
