"""One thread for the fits' linear algebra."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_thread() -> AbstractContextManager[Any]:
    """The matrices are small: on a busy machine, threads make their products ten times slower."""
    return _controller().limit(limits=1, user_api="blas")
