# @package _global_
question: What do the defaults score?

eval: { points: 1 }
arms:
  - name: DQN
    sweep: { env: [cartpole, acrobot, mountaincar, lunarlander], seed: range(30) }
  - name: C51, 3-step
    overrides: [env=lunarlander, algo=c51, n_step=3]
    sweep: { seed: range(30) }
  - sweep:
      env: [cartpole, acrobot]
      algo: [double_dqn, dueling_dqn, c51, qr_dqn, rainbow]
      seed: range(10)
