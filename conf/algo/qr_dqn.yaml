# @package _global_
algo: { name: qr_dqn, agent: dqn }
head: { name: quantile }
