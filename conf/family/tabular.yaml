# @package _global_
algo: { lr: 0.1 }
epsilon: { share: 0.8 }
eval: { points: 10 }
log: { points: 10 }
