"""How kernels are compiled, and how they run over broadcast arrays."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import ArrayLike, NDArray

Rows = NDArray[np.float64]

_CHUNK = 2**14

kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"contract"}, no_cfunc_wrapper=True
)


@intrinsic
def fma(typing_context: Any, x: Any, y: Any, z: Any) -> Any:
    """x·y + z with a single rounding, inside a kernel."""
    double = numba.float64
    return double(double, double, double), lambda _, builder, __, values: builder.fma(*values)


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
    if len(rows) <= _CHUNK:
        loop(rows, results)
        return
    cuts = range(_CHUNK, len(rows), _CHUNK)
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        list(pool.map(loop, np.split(rows, cuts), np.split(results, cuts)))
