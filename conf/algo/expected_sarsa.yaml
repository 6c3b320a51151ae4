# @package _global_
defaults:
  - override /family: tabular

algo: { name: expected_sarsa, agent: expected_sarsa }
