# @package _global_
env:
  name: mountaincar
  kind: mountaincar
  max_steps: 200
  bins: 40
  low: [-1.2, -0.07]
  high: [0.6, 0.07]
  random_return: -200.0
  solved_return: -110.0
  has_goal: true
head: { v_min: -100.0, v_max: 0.0 }
steps: 120000
