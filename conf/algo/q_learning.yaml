# @package _global_
defaults:
  - override /family: tabular

algo: { name: q_learning, agent: q_learning }
