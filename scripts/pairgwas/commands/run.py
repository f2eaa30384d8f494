"""Run a study: pairgwas run [TARGET] --configfile FILE --cores N. Arguments go to Snakemake."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from pairgwas.base.config import workflow_folder
from pairgwas.base.config_file import check_config_file


def _with_shipped_profile(arguments: Sequence[str]) -> list[str]:
    """`--profile slurm` and `--profile local` mean ours, unless such a folder is at hand."""
    words = [
        word
        for argument in arguments
        for word in (argument.split("=", 1) if argument.startswith("--profile=") else [argument])
    ]
    for i, name in enumerate(words[1:], 1):
        if words[i - 1] == "--profile" and name in ("local", "slurm") and not Path(name).is_dir():
            words[i] = str(workflow_folder() / "config" / "profiles" / name)
    return words


def _can_create(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.path.exists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    peek = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    peek.add_argument("-d", "--directory", type=Path, default=Path())
    peek.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    options = peek.parse_known_args(arguments)[0]
    directory = options.directory.resolve()
    # Snakemake reads these before the Snakefile can, and meets some faults with a traceback.
    for path in filter(os.path.isfile, options.configfile):
        check_config_file(path)
    if not _can_create(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()):
        # Snakemake cannot start without a cache folder.
        os.environ["XDG_CACHE_HOME"] = str(directory / ".cache")
    snakefile = ["--snakefile", str(workflow_folder() / "Snakefile")]
    command = [sys.executable, "-m", "snakemake", *snakefile, "--rerun-incomplete"]
    os.execv(sys.executable, [*command, *_with_shipped_profile(arguments)])
