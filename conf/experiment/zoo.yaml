# @package _global_
question: What does DQN score over many seeds with the settings of RL Baselines3 Zoo?
score: final_return

sweep:
  env: [cartpole, acrobot, mountaincar, lunarlander]
  seed: range(10)
overrides: [algo=dqn]

# Every setting is stated, so that our own tuned defaults play no part.
algo:
  gamma: 0.99
  lr_decay: 0.0
  initial_value: 0.0
  reward_scale: 1.0
  loss: huber
  max_grad_norm: 10.0
  adam_eps: 1.0e-8
epsilon: { name: linear, start: 1.0, clock: step, duration: null }
net: { hidden: [256, 256], normalize: false }
per_env:
  cartpole:
    [steps=50000, algo.lr=2.3e-3, algo.batch_size=64, replay.capacity=100000, algo.warmup=1000,
     target.period=10, algo.updates=128, algo.train_every=256, epsilon.share=0.16, epsilon.end=0.04]
  mountaincar:
    [steps=120000, algo.lr=4e-3, algo.batch_size=128, replay.capacity=10000, algo.warmup=1000,
     target.period=600, algo.updates=8, algo.train_every=16, epsilon.share=0.2, epsilon.end=0.07,
     algo.gamma=0.98]
  acrobot: &acrobot
    [steps=100000, algo.lr=6.3e-4, algo.batch_size=128, replay.capacity=50000, algo.warmup=0,
     target.period=250, algo.updates=4, algo.train_every=4, epsilon.share=0.12, epsilon.end=0.1]
  lunarlander: *acrobot
