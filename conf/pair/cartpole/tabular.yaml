# @package _global_
# With an even number of bins, the table knows on which side of zero each quantity is.
env: { bins: [2, 2, 8, 8] }
algo: { lr_decay: 1.0 }
steps: 1000000
