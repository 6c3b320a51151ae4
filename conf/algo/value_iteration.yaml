# @package _global_
defaults:
  - override /family: tabular

algo: { name: value_iteration, agent: value_iteration }
