# @package _global_
# Any Gymnasium environment with discrete actions.
env:
  name: gym # replaced by the id
  kind: gym
  id: ???
  kwargs: {}
  wrappers: []
  frame_stack: 1
  compile_table: true # run from its P table, if it has one
  independent_episodes: false # true if reset(seed=...) clears all its state
