"""A Dask client: of a local cluster, or of one that is running."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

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
    with local, Client(local, set_as_default=False) as client:
        yield client
