"""What every rule's script shares: its study, its log, and bad input as a message."""

import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from pairgwas.core.errors import InputError
from pairgwas.core.files import write_text
from pairgwas.core.memory.peak import peak_mb
from pairgwas.core.results_folder import mark_unfinished
from pairgwas.core.tables.declare import WORK
from pairgwas.core.terminal import error_text, for_user
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.pipeline.plan import LOGS, TIMINGS, Plan


@dataclass
class Job:
    """`files` are the user's, by their role. `say` reaches the terminal: never pass a genotype."""

    study: Study
    files: Mapping[str, Sequence[str]]
    outputs: Sequence[str]
    params: Any
    wildcards: Mapping[str, str]
    memory_mb: int
    say: Callable[[str], None]

    def perform(self, main: "Main") -> None:
        """Call a script's `main`, and write what its stage yields."""
        if parts := main(self):
            self.study.write(parts, expected=self.outputs)


Main = Callable[[Job], Parts | None]


def _job_of(snakemake: Any) -> Job:
    terminal, wildcards = os.dup(2), dict(snakemake.wildcards.items())

    def say(message: str) -> None:
        os.write(terminal, for_user(message).encode(errors="replace"))
        print(message, flush=True)  # to the log, and last, since the disk may be full

    folder = Path(str(snakemake.log[0]).rpartition(LOGS)[0])
    shard, n_shards = (
        int(wildcards.get("shard", wildcards.get("batch", 0))),
        snakemake.params.get("n_shards", 1),
    )
    study = Study(folder, list(snakemake.input), shard, n_shards)
    files = {role: list(paths) for role, paths in snakemake.input.items()}
    memory_mb = snakemake.resources.mem_mb
    return Job(study, files, list(snakemake.output), snakemake.params, wildcards, memory_mb, say)


def _write_timings(path: Path, seconds: float) -> None:
    """The columns are named as in Snakemake's benchmarks, which poll and so miss short peaks."""
    row = f"{seconds:.2f}\t{timedelta(seconds=int(seconds))}\t{peak_mb()}\t{_cpu_seconds():.2f}"
    write_text(path, f"s\th:m:s\tmax_rss\tcpu_time\n{row}\n")


def _cpu_seconds() -> float:
    return sum(os.times()[:4])


def _perform_as_planned(job: Job, main: Main, name: str) -> None:
    folder, started = job.study.folder, time.time()
    mark_unfinished(folder)
    tempfile.tempdir = str(folder / WORK)  # large, and as private as the genotypes
    plan = Plan.saved(folder)
    if job.params.config_hash != plan.sources.config_hash():
        raise InputError(
            "The config, or the list of files in a folder that it names, changed during the"
            " run, and each job on a cluster reads it anew. Run the same command again."
        )
    with plan.vouching(name, [path for paths in job.files.values() for path in paths]):
        job.perform(main)
        _write_timings(folder / TIMINGS / f"{name}.tsv", time.time() - started)


def _message(error: Exception, job: Job, rule: str, log: Path) -> str:
    if isinstance(error, OSError) and not (error.filename or hasattr(error, "__notes__")):
        return f"{error}, while {rule} was at work in {job.study.folder}"
    if isinstance(error, InputError | OSError):
        return error_text(error)
    with suppress(OSError):
        traceback.print_exc()
    cause = "ran out of memory" if isinstance(error, MemoryError) else "met a fault"
    return f"{rule} {cause} in pairgwas. The details are in {log}."


def run(main: Main) -> None:
    """Do the job that Snakemake has started this script for."""
    snakemake, started = sys.modules["__main__"].snakemake, time.time()
    job, rule, log = _job_of(snakemake), snakemake.rule, Path(snakemake.log[0])
    is_stage = hasattr(job.params, "config_hash")  # begin_run, check and the downloads are not
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
    # Whatever libraries print goes to the private log alone.
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        if is_stage:
            _perform_as_planned(job, main, log.stem)
        else:
            job.perform(main)
    except Exception as error:
        with suppress(OSError):  # the disk may be full
            job.say(f"error: {_message(error, job, rule, log)}")
        if is_stage:
            with suppress(OSError):
                news = f"{time.strftime('%F %R')}: {rule} failed. The details are in {log}.\n"
                mark_unfinished(job.study.folder, news)
        sys.exit(1)
    print(
        f"usage: rule={rule} threads={snakemake.threads} seconds={time.time() - started:.1f}"
        f" cpu_seconds={_cpu_seconds():.1f} peak_mb={peak_mb()}"
        f" mem_mb={job.memory_mb} runtime={snakemake.resources.runtime}"
    )
