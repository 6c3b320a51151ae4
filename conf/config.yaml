# Later wins: these values, the algorithm, the environment, their pair, the switches, the
# experiment, the command line. docs/configuration.md explains every key.
defaults:
  - _self_
  - family: deep
  - algo: dqn
  - env: cartpole
  - optional pair: ${env}/${family}
  - optional tuned: ${env}/${algo}
  - epsilon: null
  - replay: null
  - target: null
  - head: null
  - experiment: null
  - override hydra/help: bench
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

algo:
  name: ???
  agent: ???
  gamma: 0.99
  lr: 1.0e-3
  lr_decay: 0.0 # share of the rate that is gone by the end
  lr_power: 0.0 # a table's step size is lr / visits ** lr_power
  initial_value: 0.0
  reward_scale: 1.0
  clip_rewards: false
  timeout_terminates: false
  batch_size: 64
  train_every: 1
  updates: 1
  warmup: 1000
  loss: squared
  optimizer: adam
  adam_eps: 1.0e-8
  max_grad_norm: null
  _target_: null
  kwargs: {}

env:
  name: ???
  kind: ???
  max_steps: null
  bins: null
  low: null
  high: null
  random_return: null
  solved_return: null
  has_goal: false

epsilon:
  name: linear
  start: 1.0
  end: 0.05
  clock: auto
  share: 0.16 # of the budget, to reach the floor
  duration: null # the same in steps or episodes; replaces share
  factor: 0.995

replay: { name: "on", capacity: 100000, alpha: 0.5, beta: 0.4 }
target: { name: "on", period: 250, tau: 0.005 }
head: { name: scalar, atoms: 51, v_min: -100.0, v_max: 100.0, quantiles: 32 }
double: false
dueling: false
noisy: false
n_step: 1

net:
  hidden: [64, 64]
  backend: auto
  bias: true
  normalize: false
  noise_scale: 0.5
  _target_: null
  kwargs: {}
device: auto
deterministic: true

steps: 100000
episodes: null
eval: { every: null, points: 20, episodes: 20, epsilon: 0.0, noise: false }
log: { every: null, points: 50 }

seed: 0
env_seed: ${seed}
agent_seed: ${seed}

# The study as a whole. docs/sweeps.md explains these, and the keys of an experiment file.
out: null # outputs/<experiment>, or else outputs/<environments>
workers: null # all usable cores, but at most 4 on a GPU
dry_run: false
tensorboard: false
checkpoint:
  seconds: 60 # between a run's checkpoints
  share: 0.01 # of its time at most, so that large checkpoints are rarer

hydra:
  job: { name: bench, chdir: false }
  output_subdir: null # each run stores its own configuration
  sweep: { subdir: "" }
