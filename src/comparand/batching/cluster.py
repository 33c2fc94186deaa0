"""A Dask client: of a local cluster, or of one that is running."""

import logging
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker

from comparand.compute import cores
from comparand.errors import ComparandError

try:
    from distributed import Client, LocalCluster
except ImportError:
    raise ComparandError(
        "batch needs the cluster extra. In the checkout: pip install '.[cluster]'."
    ) from None

ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
LOCAL = "127.0.0.1"


@contextmanager
def connect(workers: int | None, scheduler: str | None) -> Iterator[Client]:
    if scheduler is not None:
        try:
            client = Client(scheduler, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ComparandError(
                f"Cannot reach a Dask scheduler at {scheduler}: {error}."
            ) from None
        with client:
            yield client
        return
    with ExitStack() as stack:
        # Ctrl-C cannot break into another thread, so no cluster is left half started.
        with ThreadPoolExecutor(1, initializer=_block_ctrl_c) as starter:
            client = starter.submit(_start, workers, stack).result()
        yield client


def _block_ctrl_c() -> None:
    """A terminal signals the workers too. They inherit this, and leave the stopping to us."""
    if sys.platform != "win32":
        # Starting the tracker lifts the block, so it goes first.
        resource_tracker.ensure_running()
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])


def _ignore_ctrl_c() -> None:
    """For a worker on Windows, which has no way to block a signal."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _start(workers: int | None, stack: ExitStack) -> Client:
    # Dask's status pages would otherwise listen on every interface.
    local = LocalCluster(
        n_workers=workers or cores(),
        threads_per_worker=1,
        host=LOCAL,
        dashboard_address=f"{LOCAL}:0",
        worker_dashboard_address=f"{LOCAL}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,
        env=ONE_THREAD,
    )
    stack.enter_context(local)
    client = stack.enter_context(Client(local, set_as_default=False))
    if sys.platform == "win32":
        client.run(_ignore_ctrl_c)
    return client
