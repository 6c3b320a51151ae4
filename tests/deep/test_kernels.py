import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.deep import kernels
from bench.deep.losses import exponentiate

QUICK = settings(max_examples=60, deadline=None, derandomize=True)
GUARD = 7.0


def inside_a_guard(rng, rows, columns):
    whole = np.full((rows + 2, columns + 32), GUARD, np.float32)
    inner = whole[1:-1, 16:-16]
    inner[:] = rng.standard_normal((rows, columns))
    return whole, inner


@QUICK
@given(st.integers(2, 20), st.integers(2, 70), st.integers(1, 9), st.integers(0, 3), st.booleans())
def test_products_match_numpy_and_write_nothing_outside(rows, depth, blocks, mode, flipped):
    rng = np.random.default_rng(0)
    a = inside_a_guard(rng, depth, rows)[1].T if flipped else inside_a_guard(rng, rows, depth)[1]
    b, active = (inside_a_guard(rng, height, 16 * blocks)[1] for height in (depth, rows))
    whole, out = inside_a_guard(rng, rows, 16 * blocks)
    product = a.astype(float) @ b
    expected = [product, product.clip(0), (out + product) * (active > 0), product * (active > 0)]
    kernels.multiply(a, b, out, mode, active)
    np.testing.assert_allclose(out, expected[mode], atol=2e-5)
    assert (whole == GUARD).sum() == whole.size - out.size


@QUICK
@given(st.integers(1, 50), st.integers(1, 3))
def test_transpose_matches_numpy(rows, blocks):
    source = np.random.default_rng(0).standard_normal((rows, 16 * blocks)).astype(np.float32)
    out = kernels.aligned_zeros(16 * blocks, kernels.padded(rows))
    kernels.transpose(source, out)
    np.testing.assert_array_equal(out[:, :rows], source.T)


def test_the_vectorised_exponential_matches_numpy():
    logits = np.linspace(-59, 0, 100_001, dtype=np.float32)
    out = np.empty_like(logits)
    exponentiate(logits, out)
    np.testing.assert_allclose(out, np.exp(logits.astype(float)), rtol=3e-7)


@pytest.mark.skipif(kernels.LANES != 16, reason="needs a processor that runs every x86 tile")
@pytest.mark.parametrize(("cpu", "features"), [("haswell", "+avx,+avx2,+fma"), ("x86-64", "+sse2")])
def test_the_tiles_of_narrower_processors_are_right_too(cpu, features):
    names = "test_products or test_transpose"
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", names]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "2 passed" in result.stdout, result.stdout
