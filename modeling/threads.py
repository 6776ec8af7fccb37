"""Keeping linear algebra on one thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """Also a decorator. A fit is thousands of small products, too small to share.

    Threads would gain nothing on them, and on a busy machine they wait for each other, which
    makes a fit ten times slower.
    """
    with _controller().limit(limits=1, user_api="blas"):
        yield
