"""The one account of which files belong to a run. Light enough for the Snakefile to import.

Each job has a signature, which covers its code, its settings, the user's files and the signatures
of the jobs before it. A finished job leaves its signature as a receipt in the results folder, so
the account does not depend on Snakemake's own records.
"""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from pairgwas.base.files import read_json, remove, write_json, write_text
from pairgwas.tables.declare import WORK

PLAN = f"{WORK}/plan.json"
LOGS, TIMINGS = "private/logs", "private/timings"
UNFINISHED = "UNFINISHED.txt"
_UNFINISHED_TEXT = """\
The last run in this folder has not finished. It is still going, or it failed, or it was stopped or
asked for some files only. The files that are here belong to it. Run pairgwas again to go on.
"""


def receipt_of(job: str) -> str:
    return f"{WORK}/{job}.done"


class Plan:
    """`jobs` gives each job's signature, and its files and patterns within the study's folder."""

    def __init__(self, folder: Path, jobs: dict[str, dict] | None = None) -> None:
        self.folder, self.jobs = folder, jobs or {}
        self._makers: dict[Path, str] = {}

    @classmethod
    def saved(cls, folder: Path) -> "Plan":
        return cls(folder, read_json(folder / PLAN) if (folder / PLAN).exists() else None)

    def _identity(self, path: str, downloads: Collection[str]) -> object:
        if Path(path) in self._makers or path in downloads:
            return self._makers.get(Path(path), path)
        # A file can be replaced by an older one, which Snakemake would not notice.
        status = os.stat(path)
        return path, status.st_size, status.st_mtime_ns

    def add(
        self,
        job: str,
        recipe: object,
        inputs: Collection[str],
        outputs: Collection[str],
        downloads: Collection[str],
    ) -> None:
        """Add a job after those that it needs. `recipe` stands for its code and settings."""
        files = [str(Path(path).relative_to(self.folder)) for path in outputs]
        identity = recipe, [self._identity(path, downloads) for path in inputs], files
        signature = hashlib.sha256(repr(identity).encode()).hexdigest()[:24]
        self._makers |= dict.fromkeys(map(Path, outputs), signature)
        self.jobs[job] = {"signature": signature, "files": files}
        # A download may not be there yet, so it counts by its time and not in the signature.
        self.jobs[job]["downloads"] = [path for path in inputs if path in downloads]

    def is_done(self, job: str) -> bool:
        receipt = self.folder / receipt_of(job)
        if not receipt.exists() or receipt.read_text() != self.jobs[job]["signature"]:
            return False
        fetched = filter(os.path.exists, self.jobs[job]["downloads"])
        return all(os.path.getmtime(path) <= receipt.stat().st_mtime for path in fetched)

    def leave_receipt(self, job: str) -> None:
        write_text(self.folder / receipt_of(job), self.jobs[job]["signature"])

    def begin(self, patterns: dict[str, str], spared: Collection[str]) -> None:
        """Remove all that earlier runs wrote and this one cannot vouch for, and save the plan.

        `patterns` matches all that pairgwas can write, and says for each pattern which file vouches
        for its matches, if not they themselves. Any other file is the user's, and stays.
        """
        done = list(filter(self.is_done, self.jobs))
        if len(done) < len(self.jobs):
            mark_unfinished(self.folder)
        current = {*spared, *(file for job in done for file in self.jobs[job]["files"])}
        for pattern, witness in patterns.items():
            for path in list(self.folder.glob(pattern)):
                if (witness or str(path.relative_to(self.folder))) not in current:
                    remove(path)
            if not pattern.startswith("private/"):
                with suppress(OSError):
                    (self.folder / pattern).parent.rmdir()
        write_json(self.folder / PLAN, self.jobs)


def mark_unfinished(folder: Path, news: str = "") -> None:
    with open(folder / UNFINISHED, "a", encoding="utf-8") as file:
        file.write(("" if file.tell() else _UNFINISHED_TEXT) + news)


def mark_finished(folder: Path) -> None:
    (folder / UNFINISHED).unlink(missing_ok=True)
