# @package _global_
algo: { name: double_dqn, agent: dqn }
double: true
