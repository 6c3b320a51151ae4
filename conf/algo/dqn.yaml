# @package _global_
algo: { name: dqn, agent: dqn }
