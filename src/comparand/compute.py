"""Compiling hot loops and running them on every core."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import ParamSpec, TypeVar, cast

import polars as pl

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def compiled(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a loop that releases the GIL. Its inputs must hold no NaN and no infinity."""
    import numba

    # Inlined, since a call would bind to differently rounded code on the run that compiles it.
    options = {"forceinline": True, "nogil": True, "fastmath": True, "error_model": "numpy"}
    try:
        loop = numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # No folder is writable, so each run compiles afresh.
        return cast(Callable[P, R], numba.njit(**options)(function))
    if cache := getattr(loop, "_cache", None):
        # numba has no setting for this: a full disk should cost the cache, not the run.
        cache.save_overload = partial(_unless_refused, cache.save_overload)
    return cast(Callable[P, R], loop)


def _unless_refused(save: Callable[..., None], *arguments: object) -> None:
    with suppress(OSError):
        save(*arguments)


def cores() -> int:
    """The cores that this process may use. polars counts them, and POLARS_MAX_THREADS caps them."""
    return pl.thread_pool_size()


def in_parallel(job: Callable[[T], R], items: Iterable[T]) -> list[R]:
    # Plain threads, unlike numba's own pool, are safe to enter from several callers at once.
    queue = list(items)
    if len(queue) < 2 or cores() == 1:
        return [job(item) for item in queue]
    pool = ThreadPoolExecutor(cores())
    try:
        return list(pool.map(job, queue))
    finally:
        pool.shutdown(cancel_futures=True)


def blocks(count: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, count)) for first in range(start, count, size)]
