# @package _global_
algo: { name: dueling_dqn, agent: dqn }
double: true
dueling: true
