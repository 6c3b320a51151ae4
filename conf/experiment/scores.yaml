# @package _global_
question: What do the defaults score?

eval: { points: 1 }
sweep:
  seed: range(30)
arms:
  - name: DQN
    sweep: { env: [cartpole, acrobot, mountaincar, lunarlander] }
  - overrides: [env=lunarlander, algo=c51]
  - sweep:
      env: [cartpole, acrobot]
      algo: [double_dqn, dueling_dqn, c51, qr_dqn, rainbow]
