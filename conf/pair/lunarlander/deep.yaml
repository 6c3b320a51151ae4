# @package _global_
algo: { lr: 1.5e-3 }
epsilon: { share: 0.12 }
