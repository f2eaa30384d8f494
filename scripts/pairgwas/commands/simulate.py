"""Write a simulated cohort of tumor-normal pairs, its truth, and a config that runs it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from pairgwas.base.errors import InputError
from pairgwas.commands.options import add_options, chosen, new_folder
from pairgwas.simulate.settings import MECHANISMS, CohortSettings
from pairgwas.simulate.study import FORMATS, write_study

_MOST_PROBES = 9_000_000  # the seven digits of a probe's name


def _settings(options: argparse.Namespace) -> CohortSettings:
    """An option that would have no effect is refused."""
    for name, (_, kind) in MECHANISMS.items():
        for setting, value in chosen(options, kind).items():
            if name != options.mechanism and value != getattr(kind, setting):
                raise InputError(f"--{setting.replace('_', '-')} needs --mechanism {name}")
    _, kind = MECHANISMS[options.mechanism]
    return CohortSettings().changed(**chosen(options, CohortSettings), **chosen(options, kind))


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
    parser.add_argument(
        "--mechanism",
        choices=list(MECHANISMS),
        default=CohortSettings.mechanism,
        help="shares: noisy probes read the allele shares that copy numbers give; losses: a loss"
        " shows with a chance that follows the purity (default %(default)s)",
    )
    for name, (_, kind) in MECHANISMS.items():
        group = parser.add_argument_group(f"with --mechanism {name}")
        add_options(cast(argparse.ArgumentParser, group), kind)
    options = parser.parse_args(arguments)
    formats = options.format or ["vcf"]
    if "tcga" in formats and options.snps > _MOST_PROBES:
        raise InputError(f"--format tcga holds at most {_MOST_PROBES:,} SNPs")
    settings = _settings(options)
    with new_folder(options.folder) as folder:
        write_study(folder, settings, formats)
