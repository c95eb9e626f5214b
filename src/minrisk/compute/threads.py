"""Splitting work among threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from numbers import Integral

from threadpoolctl import ThreadpoolController

from minrisk.errors import InputError

_this_thread = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """None is every core; as in scikit-learn, so is -1, and -2 is all but one."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be None or a whole number other than 0, not {n_jobs!r}.")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if n_jobs is None else n_jobs if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def blocks(n_rows: int, size: int) -> list[slice]:
    """Even slices of at most `size` rows. They ignore the number of threads, and so do the results."""
    count = max(1, -(-n_rows // size))
    return [slice(n_rows * i // count, n_rows * (i + 1) // count) for i in range(count)]


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None = None
) -> Iterator[Result]:
    """`map(work, items)` on threads, in order, with few results waiting. Nested calls run serially."""
    if hasattr(_this_thread, "is_worker"):
        yield from map(work, items)
        return
    threads = thread_count(n_jobs)
    waiting: deque[Future[Result]] = deque()
    with serial_blas():
        if threads == 1 or len(items) == 1:
            yield from map(work, items)
            return
        for item in items:
            waiting.append(_pool(threads).submit(work, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


@contextmanager
def in_background[Item](work: Callable[[Item], None]) -> Iterator[Callable[[Item], None]]:
    """Yield a function that starts `work` on another thread, once its last call there has ended."""
    started: list[Future[None]] = []
    with ThreadPoolExecutor(1) as thread:

        def start(item: Item) -> None:
            if started:
                started.pop().result()
            started.append(thread.submit(work, item))

        yield start
        if started:
            started.pop().result()


class _BlasLimit:
    """Counts the callers that want BLAS serial, since the setting is shared by the whole process."""

    lock = threading.Lock()
    holders = 0
    restore: Callable[[], None]


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread, so that its spinning workers do not compete with ours."""
    with _BlasLimit.lock:
        if _BlasLimit.holders == 0:
            _BlasLimit.restore = _blas().limit(limits=1).restore_original_limits
        _BlasLimit.holders += 1
    try:
        yield
    finally:
        with _BlasLimit.lock:
            _BlasLimit.holders -= 1
            if _BlasLimit.holders == 0:
                _BlasLimit.restore()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "minrisk", lambda: setattr(_this_thread, "is_worker", True))


def _forget_parent() -> None:
    """A forked child has none of its parent's threads, and must not wait for them."""
    _pool.cache_clear()
    _BlasLimit.lock = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_parent)
