"""What every rule's script shares: its log, and bad input as a message and not a traceback."""

import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from typing import Any

from pairgwas.base.errors import InputError


class Job:
    """The rule's input, output, params and wildcards, as Snakemake gives them."""

    def __init__(self, snakemake: Any) -> None:
        self.input, self.output = snakemake.input, snakemake.output
        self.params, self.wildcards = snakemake.params, snakemake.wildcards
        self.memory_mb: int = snakemake.resources.mem_mb
        self._terminal = os.dup(2)

    @property
    def shard(self) -> tuple[int, int]:
        """This shard's number, and how many there are."""
        return int(self.wildcards.shard), self.params.n_shards

    def file(self, name: str) -> Any:
        """The path of the one file given under `name`, or None."""
        return next(iter(self.input.get(name) or []), None)

    def say(self, message: str) -> None:
        """Write to the terminal as well as to the log. Never pass a genotype."""
        print(message, flush=True)
        os.write(self._terminal, f"{message}\n".encode(errors="replace"))


def run(main: Callable[[Job], None]) -> None:
    snakemake = sys.modules["__main__"].snakemake
    job, started = Job(snakemake), time.time()
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    # Whatever libraries print goes to the private log alone.
    with open(snakemake.log[0], "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    try:
        main(job)
    except (InputError, OSError) as error:
        job.say(f"error: {error}")
        sys.exit(1)
    except Exception as error:
        traceback.print_exc()
        cause = "ran out of memory" if isinstance(error, MemoryError) else "met a fault in pairgwas"
        job.say(f"error: {snakemake.rule} {cause}. The details are in {snakemake.log[0]}.")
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
