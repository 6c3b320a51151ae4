# @package _global_
env:
  name: cartpole
  kind: cartpole
  max_steps: 500
  # With an even number of bins, a table knows on which side of zero each quantity is.
  bins: [2, 2, 8, 8]
  low: [-2.4, -2.0, -0.21, -2.0]
  high: [2.4, 2.0, 0.21, 2.0]
  random_return: 22.0
  solved_return: 500.0
head: { v_min: 0.0, v_max: 100.0 }
steps: 50000
