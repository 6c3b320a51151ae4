import os

from bench.study import ONE_THREAD

# As in a worker, so that a run made inside a test equals one made by the command.
os.environ.update(ONE_THREAD)
