"""Float32 matrix products for layers, as register tiles that numba compiles for this processor.

At these sizes BLAS spends about as long packing its operands as multiplying them, and leaves the
ReLU to a second pass. Here each entry is one chain of multiply-adds in a fixed order, so the result
does not depend on the tile, the batch or a thread count.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from bench.compiled import kernel, vector_kernel

_FEATURES = config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
# Rows by vectors of the tiles, widest first. Their sums must fit in 32 registers, or AVX2's 16.
TILES = ((6, 2), (8, 1)) if LANES == 8 else ((6, 4), (8, 3), (8, 2), (8, 1))
WIDEST = TILES[0][1] * LANES
PADDING = 16  # widths are multiples of this on every processor, so that checkpoints can move

# What `multiply` does with the product.
STORE, RELU, ADD_WHERE_ACTIVE, STORE_WHERE_ACTIVE = range(4)

INDEX, INT32 = ir.IntType(64), ir.IntType(32)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
ZERO = VECTOR(None)


def padded(width: int) -> int:
    return -(-width // PADDING) * PADDING


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + PADDING, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


class _Matrix:
    """Emits loads and stores for one 2-D array."""

    def __init__(self, context: Any, builder: Any, kind: types.Array, value: Any) -> None:
        array = context.make_array(kind)(context, builder, value)
        self.builder, self.data = builder, builder.bitcast(array.data, cgutils.voidptr_t)
        self.rows, self.columns = cgutils.unpack_tuple(builder, array.shape)
        self.strides = cgutils.unpack_tuple(builder, array.strides)

    def row(self, first: Any, offset: int) -> Any:
        """A block that overhangs the matrix repeats its last row."""
        row, last = self.builder.add(first, INDEX(offset)), self.builder.sub(self.rows, INDEX(1))
        return self.builder.select(self.builder.icmp_signed("<", row, last), row, last)

    def _at(self, row: Any, column_bytes: Any, kind: ir.Type) -> Any:
        start = self.builder.gep(self.data, [self.builder.mul(row, self.strides[0])])
        return self.builder.bitcast(self.builder.gep(start, [column_bytes]), kind.as_pointer())

    def _vector(self, row: Any, column: Any, index: int) -> Any:
        column = self.builder.add(column, INDEX(index * LANES))
        return self._at(row, self.builder.mul(column, INDEX(4)), VECTOR)

    def load(self, row: Any, column: Any, index: int = 0) -> Any:
        return self.builder.load(self._vector(row, column, index), align=4)

    def store(self, value: Any, row: Any, column: Any, index: int = 0) -> None:
        self.builder.store(value, self._vector(row, column, index), align=4)

    def broadcast(self, row: Any, column: Any) -> Any:
        entry = self._at(row, self.builder.mul(column, self.strides[1]), ir.FloatType())
        first = self.builder.insert_element(ZERO, self.builder.load(entry), INT32(0))
        return _shuffle(self.builder, first, first, [0] * LANES)


def _shuffle(builder: Any, left: Any, right: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(INT32, LANES)(lanes))


def _emit_tile(
    builder: Any, matrices: list[_Matrix], mode: Any, i: Any, j: Any, height: int, vectors: int
) -> None:
    a, b, out, active = matrices
    multiply_add = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(VECTOR, [VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
    )
    rows = [builder.add(i, INDEX(r)) for r in range(height)]
    sums = {
        (r, v): cgutils.alloca_once_value(builder, ZERO)
        for r in range(height)
        for v in range(vectors)
    }
    with cgutils.for_range(builder, a.columns) as loop:
        right = [b.load(loop.index, j, v) for v in range(vectors)]
        left = [a.broadcast(row, loop.index) for row in rows]
        for (r, v), total in sums.items():
            terms = [left[r], right[v], builder.load(total)]
            builder.store(builder.call(multiply_add, terms), total)

    def finish(comparison: str, threshold: int, change: Callable[[Any, Any, int], Any]) -> None:
        with builder.if_then(builder.icmp_signed(comparison, mode, INDEX(threshold))):
            for (r, v), total in sums.items():
                builder.store(change(builder.load(total), rows[r], v), total)

    def where_positive(test: Any, value: Any) -> Any:  # NaN passes, so that divergence is seen
        return builder.select(builder.fcmp_ordered("<=", test, ZERO), ZERO, value)

    finish("==", RELU, lambda x, row, v: where_positive(x, x))
    finish("==", ADD_WHERE_ACTIVE, lambda x, row, v: builder.fadd(x, out.load(row, j, v)))
    finish(">=", ADD_WHERE_ACTIVE, lambda x, row, v: where_positive(active.load(row, j, v), x))
    for (r, v), total in sums.items():
        out.store(builder.load(total), rows[r], j, v)


@intrinsic
def _panel(_: Any, a: Any, b: Any, out: Any, active: Any, mode: Any, j: Any, width: Any) -> Any:
    """All rows of the `width` columns from `j`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        matrices = [_Matrix(context, builder, signature.args[n], values[n]) for n in range(4)]
        mode, j, width = values[4:]
        rows = matrices[2].rows
        for height, vectors in TILES:
            with builder.if_then(builder.icmp_signed("==", width, INDEX(vectors * LANES))):
                start = INDEX(0)
                for step in (height, 2, 1):  # lower tiles take the rows that are left over
                    stop = builder.sub(rows, builder.srem(rows, INDEX(step)))
                    with cgutils.for_range_slice(builder, start, stop, INDEX(step)) as (i, _):
                        _emit_tile(builder, matrices, mode, i, j, step, vectors)
                    start = stop

    return types.void(a, b, out, active, types.int64, types.int64, types.int64), emit


@intrinsic
def _transpose_block(_: Any, source: Any, out: Any, i: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        source, out = (_Matrix(context, builder, signature.args[n], values[n]) for n in range(2))
        i, j = values[2:]
        half = LANES // 2
        low = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        high = [lane + half for lane in low]
        rows = [source.load(source.row(i, r), j) for r in range(LANES)]
        for _ in range(LANES.bit_length() - 1):  # log2 perfect shuffles make a transpose
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [_shuffle(builder, x, y, lanes) for x, y in pairs for lanes in (low, high)]
        for r, row in enumerate(rows):
            out.store(row, builder.add(j, INDEX(r)), i)

    return types.void(source, out, types.int64, types.int64), emit


@intrinsic
def strided(_: Any, matrix: Any) -> Any:
    """Forget that a matrix is contiguous, so that one compiled `multiply` serves all."""
    kind = matrix.copy(layout="A")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.nrt.incref(builder, kind, values[0])
        return values[0]

    return kind(matrix), emit


@kernel
def multiply(a: np.ndarray, b: np.ndarray, out: np.ndarray, mode: int, active: np.ndarray) -> None:
    """out = a @ b, then as `mode` says; an entry is active where `active` is positive.

    `a` may have any strides. The others have contiguous rows of a padded width.
    """
    columns = out.shape[1]
    for j in range(0, columns, WIDEST):
        _panel(a, b, out, active, mode, j, min(WIDEST, columns - j))


@kernel
def transpose(source: np.ndarray, out: np.ndarray) -> None:
    """Both have a padded width. The padding of `out` repeats the last row of `source`."""
    for j in range(0, source.shape[1], LANES):
        for i in range(0, out.shape[1], LANES):
            _transpose_block(source, out, i, j)


@vector_kernel
def norm(values: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(values)):
        total += values[i] * values[i]
    return float(np.sqrt(total))


@kernel
def scale(source: np.ndarray, by_row: np.ndarray, by_column: np.ndarray, out: np.ndarray) -> None:
    for i in range(source.shape[0]):
        given, scaled, factor = source[i], out[i], by_row[i]
        for j in range(len(given)):
            scaled[j] = given[j] * (factor * by_column[j])
