import numpy as np

from bench.clock import Clock
from bench.deep.sum_tree import SumTree
from bench.learning import Learning
from bench.state import restore, state_of
from tests.running import spec


def test_python_and_compiled_code_see_the_same_numbers():
    clock = Clock(8, False)
    learning = Learning(spec("algo.lr=0.5 algo.lr_decay=1").algo, clock)
    clock.steps = 2
    assert learning.rate() == 0.375
    learning.lr = 1.0
    assert learning.rate() == 0.75


def test_a_part_that_holds_a_plain_object_runs_interpreted():
    class PlainClock:
        def progress(self):
            return 0.25

    learning = Learning(spec("algo.lr=0.5 algo.lr_decay=1").algo, PlainClock())
    assert not hasattr(learning, "_numba_type_")
    assert learning.rate() == 0.375


def test_a_restored_part_is_what_compiled_code_then_reads():
    saved, fresh = SumTree(4), SumTree(4)
    saved.set(2, 3.0)
    restore(None, {"tree": fresh}, state_of({"tree": saved}))
    assert fresh.total() == 3
    assert not np.shares_memory(fresh.nodes, saved.nodes)
