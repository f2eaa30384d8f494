"""One kind of sets with their segments and members, kept and worked on a chromosome at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pairgwas.base import tables
from pairgwas.base.files import atomically

_TABLES = ("sets", "segments", "members")


@dataclass(frozen=True)
class Layout:
    """The tables of sets.segments for one chromosome, with the members thinned by sets.thinning.

    Sets, segments and SNPs are numbered from 0 within the chromosome.
    """

    sets: pd.DataFrame
    segments: pd.DataFrame
    members: pd.DataFrame


def save_layouts(folder: str, layouts: Iterable[tuple[int, Layout]]) -> int:
    """Keep the layouts of the chromosomes on which a set has a SNP, and count them."""
    with atomically(folder) as scratch:
        scratch.mkdir()
        for chrom, layout in layouts:
            for name in _TABLES if len(layout.members) else ():
                tables.save(scratch / f"chr{chrom}" / f"{name}.parquet", getattr(layout, name))
        return len(list(scratch.iterdir()))


def load_layouts(
    folder: str, snp_tables: Sequence[str], columns: Sequence[str]
) -> Iterator[tuple[int, Layout, pd.DataFrame]]:
    """Each chromosome with its layout and its SNPs, which are indexed by number in the study."""
    for chrom, snps in tables.by_chromosome(snp_tables, columns):
        if (own := Path(folder, f"chr{chrom}")).exists():
            yield chrom, Layout(*(tables.load(own / f"{name}.parquet") for name in _TABLES)), snps
