"""How kernels are compiled, and how they run over broadcast arrays."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

from betabern.numerics.jit import jit

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Rows = Floats

_CHUNK = 2**15
_HASH_BITS = 16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴/φ, the multiplier of Fibonacci hashing

# No kernel is passed as a C function, and leaving out that wrapper shortens the first run.
_LEAN: dict[str, Any] = {"no_cfunc_wrapper": True}
kernel = jit(nogil=True, error_model="numpy", fastmath={"contract"}, **_LEAN)


def _emit_fma(typing_context: Any, x: Any, y: Any, z: Any) -> Any:
    double = numba.float64
    return double(double, double, double), lambda _, builder, __, values: builder.fma(*values)


fma: Any = intrinsic(_emit_fma)
"""x·y + z with a single rounding, inside a kernel."""


def elementwise(outputs: int) -> Callable[[Callable[[Rows, Rows], None]], Callable[..., Any]]:
    """Compile `loop(rows, results)` into a function of arguments that broadcast.

    The loop sees one row of doubles an element, so it is compiled once whatever the caller passes.
    The function returns one array, or a tuple of `outputs` arrays. Long arrays are shared among
    `NUMBA_NUM_THREADS` threads.
    """

    def decorate(loop: Callable[[Rows, Rows], None]) -> Callable[..., Any]:
        compiled = kernel(loop)

        @functools.wraps(loop)
        def evaluate(*arguments: ArrayLike) -> Any:
            grid = np.broadcast(*arguments)
            rows = np.empty((*grid.shape, len(arguments)))
            for column, argument in enumerate(arguments):
                rows[..., column] = argument
            results = np.empty((*grid.shape, outputs))
            _run(compiled, rows.reshape(-1, len(arguments)), results.reshape(-1, outputs))
            columns = tuple(results[..., column].copy()[()] for column in range(outputs))
            return columns if outputs > 1 else columns[0]

        return evaluate

    return decorate


def _run(loop: Callable[[Rows, Rows], None], rows: Rows, results: Rows) -> None:
    def run_chunk(start: int) -> None:
        # Counts of a few trials repeat a great deal, and each distinct row is worked out once.
        distinct, places = _merge_repeats(rows[start : start + _CHUNK].view(np.uint64))
        values = np.empty((len(distinct), results.shape[1]))
        loop(rows[start:].take(distinct, axis=0), values)
        results[start : start + _CHUNK] = values.take(places, axis=0)

    if len(rows) <= _CHUNK:
        loop(rows, results)
        return
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        list(pool.map(run_chunk, range(0, len(rows), _CHUNK)))


@kernel
def _merge_repeats(bits: NDArray[np.uint64]) -> tuple[Ints, Ints]:
    """The rows to keep, and for each row the place of its equal among those.

    A row is compared only with the last that had its hash, so a few repeats may be kept.
    """
    last = np.zeros(1 << _HASH_BITS, np.int32)
    kept, places = np.empty(len(bits), np.int64), np.empty(len(bits), np.int64)
    count = 0
    for row in range(len(bits)):
        mixed = np.uint64(0)
        for word in bits[row]:
            mixed = (mixed ^ word ^ (word >> np.uint64(32))) * _GOLDEN
        slot = mixed >> np.uint64(64 - _HASH_BITS)
        earlier, last[slot] = last[slot], row
        same = earlier < row
        for column in range(bits.shape[1]):
            same &= bits[earlier, column] == bits[row, column]
        if same:
            places[row] = places[earlier]
        else:
            kept[count], places[row] = row, count
            count += 1
    return kept[:count], places
