# @package _global_
env:
  name: acrobot
  kind: acrobot
  max_steps: 500
  # The two angular velocities alone do better than finer tables that also see the angles.
  bins: [1, 1, 1, 1, 6, 6]
  low: [-1.0, -1.0, -1.0, -1.0, -6.0, -12.0]
  high: [1.0, 1.0, 1.0, 1.0, 6.0, 12.0]
  random_return: -499.0
  solved_return: -100.0
  has_goal: true
head: { v_min: -100.0, v_max: 0.0 }
