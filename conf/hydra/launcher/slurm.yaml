# @package _global_
# Set your site's keys on the command line, such as hydra.launcher.partition=cpu.
defaults:
  - /hydra/launcher/submitit_slurm@hydra.launcher

workers: 100 # array jobs, which share out the runs

hydra:
  launcher:
    cpus_per_task: 1
    mem_gb: 4
    timeout_min: 240
    max_num_timeout: 10 # a job that runs out of time is queued again, and resumes
