# @package _global_
defaults:
  - override /family: tabular

algo: { name: sarsa, agent: sarsa }
