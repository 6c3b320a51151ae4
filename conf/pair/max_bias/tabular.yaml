# @package _global_
# Sutton and Barto, Figure 6.5.
epsilon: { name: constant, start: "${.end}", end: 0.1 }
steps: null
episodes: 300
