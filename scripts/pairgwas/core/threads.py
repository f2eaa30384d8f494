"""Run kernels side by side. Work is cut the same way for any thread count, so results are too."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """Those that this process may run on, within any quota of its container or SLURM job."""
    limits = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        limits.append(-(-quota // period))
    if allotted := os.environ.get("SLURM_CPUS_ON_NODE"):
        limits.append(int(allotted))
    return min(limits)


def thread_count() -> int:
    """The rule's threads, which Snakemake exports as OMP_NUM_THREADS; otherwise every core."""
    return int(os.environ.get("OMP_NUM_THREADS") or usable_cores())


def spans(total: int, size: int) -> list[slice]:
    """Cut range(total) into slices of at most `size`."""
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like map, in order, with only a few items in memory at a time."""
    if (workers := thread_count()) == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Unlike a pool's work, this does not hold up the exit of a job that has failed."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    Thread(target=run, daemon=True).start()
    return future


def for_each_span(work: Callable[[slice], object], total: int, size: int) -> None:
    """Call `work` on slices that cover range(total), for what it writes."""
    for _ in in_threads(work, spans(total, size)):
        pass
