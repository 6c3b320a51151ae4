# @package _global_
# Sutton and Barto, Example 6.6.
algo: { lr: 0.5 }
epsilon: { name: constant, start: "${.end}", end: 0.1 }
steps: null
episodes: 500
