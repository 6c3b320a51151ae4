# @package _global_
defaults:
  - override /family: tabular

algo: { name: double_q, agent: q_learning }
double: true
