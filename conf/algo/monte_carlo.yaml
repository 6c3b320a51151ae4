# @package _global_
defaults:
  - override /family: tabular

algo: { name: monte_carlo, agent: monte_carlo }
