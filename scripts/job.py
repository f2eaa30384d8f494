"""What every rule's script shares: its study, its log, and bad input as a message."""

import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pairgwas.base.errors import InputError
from pairgwas.base.terminal import for_user
from pairgwas.runs.plan import LOGS, Plan, mark_unfinished
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts


class Job:
    """The rule's input, output, params and wildcards, as Snakemake gives them."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.params, self.wildcards = snakemake.params, snakemake.wildcards
        self.memory_mb: int = snakemake.resources.mem_mb
        self._log, self._terminal = Path(snakemake.log[0]), os.dup(2)

    @property
    def folder(self) -> Path:
        """The study's folder, which holds the log."""
        return self._log.parents[len(Path(LOGS).parts)]

    @property
    def study(self) -> Study:
        shard, n_shards = int(self.wildcards.get("shard", 0)), self.params.get("n_shards", 1)
        return Study(self.folder, list(self.input), shard, n_shards)

    def say(self, message: str) -> None:
        """Write to the terminal as well as to the log. Never pass a genotype."""
        print(message, flush=True)
        os.write(self._terminal, for_user(message).encode(errors="replace"))


def _work(job: Job, main: Callable[[Job], Parts | None]) -> None:
    """Only the stages of a study have a receipt; `check` and the downloads do not."""
    receipt = job.output.get("receipt")
    if receipt:
        mark_unfinished(job.folder)
    if parts := main(job):
        job.study.write(parts, expected=list(job.output))
    if receipt:
        Plan.saved(job.folder).leave_receipt(Path(receipt).stem)


def run(main: Callable[[Job], Parts | None]) -> None:
    """Call `main`, and write what its stage yields."""
    snakemake = sys.modules["__main__"].snakemake
    job, started = Job(snakemake), time.time()
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    # Whatever libraries print goes to the private log alone.
    with open(snakemake.log[0], "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        _work(job, main)
    except Exception as error:
        message, see_log = str(error), f"The details are in {snakemake.log[0]}."
        if not isinstance(error, InputError | OSError):
            traceback.print_exc()
            cause = "ran out of memory" if isinstance(error, MemoryError) else "met a fault"
            message = f"{snakemake.rule} {cause} in pairgwas. {see_log}"
        job.say(f"error: {message}")
        if job.output.get("receipt"):
            with suppress(OSError):  # the disk may be full
                failure = f"{time.strftime('%F %R')}: {snakemake.rule} failed. {see_log}\n"
                mark_unfinished(job.folder, failure)
        sys.exit(1)
    # Snakemake's benchmarks sample the memory, and miss short peaks.
    usage = resource.getrusage(resource.RUSAGE_SELF)
    programs = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_kb = usage.ru_maxrss + programs.ru_maxrss
    print(
        f"usage: rule={snakemake.rule} threads={snakemake.threads}"
        f" seconds={time.time() - started:.1f}"
        f" cpu_seconds={sum(os.times()[:4]):.1f} peak_mb={peak_kb >> 10}"
        f" mem_mb={snakemake.resources.mem_mb} runtime={snakemake.resources.runtime}"
    )
