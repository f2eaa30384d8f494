"""Write a simulated cohort of tumor-normal pairs, its truth, and a config that runs it."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from pairgwas.base.errors import InputError
from pairgwas.commands.options import add_options, chosen, new_folder
from pairgwas.simulate.calling import Calling
from pairgwas.simulate.cohort import CohortSettings
from pairgwas.simulate.study import FORMATS, write_study

_MOST_PROBES = 9_000_000  # the seven digits of a probe's name


def main(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> None:
    parser.add_argument("folder", type=Path, nargs="?", default=Path("simulated"))
    parser.add_argument(
        "--format",
        action="append",
        choices=list(FORMATS),
        help="repeat it to get the same cohort in several (default vcf)",
    )
    parser.add_argument("--build", choices=("hg19", "hg38"), default="hg19")
    add_options(parser, CohortSettings)
    add_options(parser, Calling)
    options = parser.parse_args(arguments)
    formats = options.format or ["vcf"]
    if "tcga" in formats and options.snps > _MOST_PROBES:
        raise InputError(f"--format tcga holds at most {_MOST_PROBES:,} SNPs")
    calling = Calling(**chosen(options, Calling))
    with new_folder(options.folder) as folder:
        write_study(
            folder, CohortSettings(**chosen(options, CohortSettings), calling=calling), formats
        )
