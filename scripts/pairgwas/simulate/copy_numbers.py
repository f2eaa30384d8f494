"""Simulate each tumor's allele-specific copy numbers, or take them from real tumors.

Segments of one chromosome are a table of patient (a number), start, end, major and minor (copies
per tumor cell, fractions if subclonal) and kept (the haplotype, 0 or 1, that has the major number).
Outside its segments, a tumor has one copy of each haplotype.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.simulate.losses import draw_losses

# Major and minor copies, with their shares among the segments that lose a haplotype or gain one.
_LOSSES = {(1, 0): 0.4, (2, 0): 0.45, (3, 0): 0.15}
_GAINS = {(2, 1): 0.6, (3, 1): 0.2, (3, 2): 0.1, (4, 1): 0.1}
_FEWEST_CELLS = 0.2


def draw_segments(
    shares: np.ndarray,
    gains: float,
    subclonal: float,
    bounds: tuple[int, int],
    random: np.random.Generator,
) -> pd.DataFrame:
    """Each patient has losses in `shares` of the stretch, and gains in `gains` times as much."""
    altered = np.minimum(shares * (1 + gains), 1)
    segments = draw_losses(altered, *bounds, random)
    patient, n = segments["patient"].to_numpy(), len(segments)
    is_loss = random.random(n) * altered[patient] < shares[patient]
    lost, gained = (random.choice(list(own), n, p=list(own.values())) for own in (_LOSSES, _GAINS))
    cells = np.where(random.random(n) < subclonal, random.uniform(_FEWEST_CELLS, 1, n), 1)
    copies = 1 + cells[:, None] * (np.where(is_loss[:, None], lost, gained) - 1)
    return segments.assign(major=copies[:, 0], minor=copies[:, 1])


@dataclass(frozen=True)
class RealTumors:
    """segments: sample, chrom, start, end, major and minor. purity: indexed by sample."""

    segments: pd.DataFrame
    purity: pd.Series

    @classmethod
    def read_ascat(cls, segments: str | Path, summary: str | Path) -> "RealTumors":
        """From ASCAT's tables: sample, chr, start, end, nMajor and nMinor; name and purity."""
        table = pd.read_csv(segments, sep="\t", dtype={"chr": str})
        table = table[table["chr"].str.isdigit()].astype({"chr": int})
        table = table.rename(columns={"chr": "chrom", "nMajor": "major", "nMinor": "minor"})
        purity = pd.read_csv(summary, sep="\t", index_col="name")["purity"].dropna()
        return cls(table, purity[purity.index.isin(table["sample"])])

    def choose(self, n: int, random: np.random.Generator) -> pd.Series:
        """The purities of n tumors. One is used twice only if there are too few."""
        return self.purity.iloc[np.resize(random.permutation(len(self.purity)), n)]

    def segments_of(
        self, samples: pd.Series, chrom: int, random: np.random.Generator
    ) -> pd.DataFrame:
        """ASCAT does not know the haplotypes, so a coin decides in each segment."""
        patients = pd.DataFrame({"patient": np.arange(len(samples)), "sample": samples.to_numpy()})
        own = patients.merge(self.segments[self.segments["chrom"] == chrom])
        own["kept"] = random.integers(2, size=len(own))
        return own[["patient", "start", "end", "kept", "major", "minor"]]


def sample_copies(segments: pd.DataFrame, purity: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """(patients, 2, SNPs) float32: each haplotype's copies per cell, normal cells included."""
    copies = np.ones((len(purity), 2, len(positions)), np.float32)
    firsts = np.searchsorted(positions, segments["start"], "left")
    stops = np.searchsorted(positions, segments["end"], "right")
    own = segments.assign(first=firsts, stop=stops)[firsts < stops]
    columns = (own[name] for name in ("patient", "first", "stop", "kept", "major", "minor"))
    for patient, first, stop, kept, major, minor in zip(*columns, strict=True):
        copies[patient, kept, first:stop] = 1 + purity[patient] * (major - 1)
        copies[patient, 1 - kept, first:stop] = 1 + purity[patient] * (minor - 1)
    return copies
