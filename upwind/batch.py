"""Many independent jobs, on this machine's cores or on a Dask cluster."""

import os
import signal
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from typing import TypeVar

from upwind.controller.errors import InputError
from upwind.controller.kernels import compile_kernels

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")
CONNECT_S = 10


def run_all(
    work: Callable[[Job], Outcome],
    jobs: Sequence[Job],
    workers: int | None = None,
    scheduler: str | None = None,
) -> Generator[tuple[Job, Outcome], None, None]:
    """Each job with its outcome, as they finish. `work` must be importable by the workers."""
    if scheduler:
        yield from _on_cluster(work, jobs, scheduler)
        return
    compile_kernels()  # once, rather than in every worker
    workers = min(workers or os.cpu_count() or 1, len(jobs))
    if workers <= 1:
        yield from ((job, work(job)) for job in jobs)
        return
    pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        futures = {pool.submit(work, job): job for job in jobs}
        yield from ((futures.pop(future), future.result()) for future in as_completed(futures))
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(
    work: Callable[[Job], Outcome], jobs: Sequence[Job], scheduler: str
) -> Generator[tuple[Job, Outcome], None, None]:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: install upwind with its 'dask' extra") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_S)
    except (OSError, ValueError):
        raise InputError(f"--scheduler {scheduler}: no Dask scheduler answers there") from None
    with client:
        futures = dict(zip(client.map(work, jobs, pure=False), jobs, strict=True))
        for future, outcome in distributed.as_completed(futures, with_results=True):
            yield futures[future], outcome
