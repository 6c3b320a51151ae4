# @package _global_
algo: { reward_scale: 1.0, gamma: 0.98 }
