"""Observations at and beyond their bounds, and bounds that cannot simply be divided by."""

import numpy as np
import pytest

from bench.deep.features import Features
from bench.envs.space import Space
from bench.errors import InputError
from bench.tabular.table import Index
from tests.running import spec


def space(low, high):
    return Space(np.zeros(2, np.int64), np.array([0, low]), np.array([1, high]), np.array([2]))


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("high", [0.0, 1e-320])
def test_a_constant_dimension_falls_in_its_first_bin(high):
    index = Index(spec("algo=q_learning env.bins=3"), space(0.0, high))
    assert index.state(np.float32([0.5, 0])) == 3


def test_a_constant_dimension_is_normalised_to_zero():
    inputs = Features(space(7.0, 7.0), 1, True).of(np.float32([[1, 7]]))
    assert inputs.tolist() == [[1, 0]]


def test_log_compresses_what_lies_far_beyond_the_bounds():
    inputs = Features(space(2.0, 6.0), 2, "log").of(np.float32([[0.5, 202], [0, 2]]))
    np.testing.assert_allclose(inputs, [[0, 4.60517], [-0.693147, -0.693147]], rtol=1e-6)


def test_the_largest_float_is_no_bound_to_normalise_by():
    largest = float(np.finfo(np.float32).max)
    with pytest.raises(InputError, match="needs finite bounds"):
        Features(space(-largest, largest), 1, True)
