"""From copies of each haplotype to ALT's share of a sample's DNA, which any assay then measures."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.base.jit import kernel

_SHORTEST, _LONGEST = 20_000, 200_000
_CARRIERS_OF_TAG = 0.5  # if all who have the allele were carriers, it would pass for a probe offset
_NO_DNA = np.float32(1e-6)


@dataclass(frozen=True)
class Duplications:
    """Common germline duplications. table: start and end. carriers: (duplications, patients, 2)."""

    table: pd.DataFrame
    carriers: np.ndarray

    def germline_copies(self, positions: np.ndarray) -> np.ndarray:
        """(SNPs, patients, 2) uint8 copies of each haplotype in a normal cell."""
        copies = np.ones((len(positions), *self.carriers.shape[1:]), np.uint8)
        for own, carriers in zip(self.table.itertuples(), self.carriers, strict=True):
            copies[(own.start <= positions) & (positions <= own.end)] += carriers
        return copies


def draw_duplications(
    per_megabase: float,
    positions: np.ndarray,
    n_patients: int,
    blocks: Iterable[tuple[slice, np.ndarray]],
    random: np.random.Generator,
) -> Duplications:
    """Each arose once, so its carriers share the rarer allele of the SNP at its middle."""
    n = random.poisson(per_megabase * (positions[-1] - positions[0]) / 1e6)
    tags = np.sort(random.integers(len(positions), size=n))
    half = np.exp(random.uniform(np.log(_SHORTEST), np.log(_LONGEST), n)).astype(int) // 2
    table = pd.DataFrame({"start": positions[tags] - half, "end": positions[tags] + half})
    carriers = random.random((n, n_patients, 2)) < _CARRIERS_OF_TAG
    for rows, alleles in blocks if n else ():
        for i in np.flatnonzero((rows.start <= tags) & (tags < rows.stop)):
            at_tag = alleles[tags[i] - rows.start]
            carriers[i] &= at_tag == (at_tag.mean() < 0.5)
    return Duplications(table, carriers)


@kernel
def allele_shares(
    alleles: np.ndarray, germline: np.ndarray, somatic: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(SNPs, patients) float32 shares of ALT, in the normals and in the tumor samples.

    `alleles` and `germline` copies are (SNPs, patients, 2); `somatic` is from sample_copies.
    """
    n_snps, n_patients, _ = alleles.shape
    shares = np.empty((2, n_snps, n_patients), np.float32)
    for snp in range(n_snps):
        for patient in range(n_patients):
            has_first, has_second = alleles[snp, patient, 0], alleles[snp, patient, 1]
            first, second = germline[snp, patient, 0], germline[snp, patient, 1]
            shares[0, snp, patient] = (first * has_first + second * has_second) / (first + second)
            # Where a pure tumor has lost both haplotypes, a trace of normal DNA decides.
            first *= somatic[patient, 0, snp] + _NO_DNA
            second *= somatic[patient, 1, snp] + _NO_DNA
            shares[1, snp, patient] = (first * has_first + second * has_second) / (first + second)
    return shares[0], shares[1]
