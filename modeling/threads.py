"""Keeping linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> ThreadpoolController:
    import_module("scipy.linalg")  # It has a BLAS of its own, which is found only once loaded.
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator. A fit is thousands of small products, too small to share.

    Threads would gain nothing on them, and on a busy machine they wait for each other, which
    makes a fit ten times slower.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield
