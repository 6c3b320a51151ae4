# @package _global_
algo: { name: random, agent: random }
