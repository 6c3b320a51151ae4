# @package _global_
# Sutton and Barto, Example 6.7.
env: { name: max_bias, kind: max_bias, max_steps: 10, random_return: -0.05, solved_return: 0.0 }
algo: { gamma: 1.0 }
head: { v_min: -4.0, v_max: 4.0 }
