# @package _global_
# Your own agent: see docs/extending.md.
algo: { name: custom, agent: custom }
