# @package _global_
algo: { name: rainbow, agent: dqn }
double: true
dueling: true
noisy: true
n_step: 3
replay: { name: prioritized }
head: { name: categorical }
epsilon: { name: constant, start: 0.0 } # the noise explores
