defaults: [default]

app_name: bench
template: |
  Train value-based agents: one run, or a sweep on all cores. Repeat a command to continue it.

  Usage
    python -m bench [KEY=VALUE ...] [-m]   train
    python -m bench verify RUN             train a stored run again, and compare
    python -m bench evaluate RUN           evaluate a trained agent on fresh seeds
    python -m bench record RUN             animate its greedy policy
    python -m bench trace ...              print one update, step by step
    python -m analysis STUDY               write the report

  Examples
    python -m bench algo=dqn replay=off -m seed=0,1,2
    python -m bench algo=sarsa,q_learning env=cliff 'seed=range(100)'
    python -m bench experiment=ablation env=lunarlander dry_run=on

  Choices
  $CHOICES

  Common keys
    double, dueling, noisy   on or off
    steps, episodes          the budget; setting one clears the other
    seed                     also env_seed and agent_seed, each alone
    out                      the study's folder
    workers                  processes; by default, all usable cores
    dry_run=on               list what would run
    tensorboard=on           watch runs live
    hydra/launcher=slurm     send the sweep to a cluster

  Flags
    --cfg job                print every key, as the other arguments set it
    --config-dir DIR         add a folder with your own experiment/, env/ or algo/ files
    --hydra-help             Hydra's other flags
