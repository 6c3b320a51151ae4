"""Carrying out runs so that they survive: workers, locks, checkpoints and staleness."""

# Processes give the parallelism, and a thread count must not change a sum.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
