# @package _global_
algo: { name: c51, agent: dqn }
head: { name: categorical }
