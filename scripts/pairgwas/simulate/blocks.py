"""Blocks of simulated calls with their truth, by either mechanism."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from pairgwas.simulate.calling import call_genotypes, reported_phase
from pairgwas.simulate.copy_numbers import sample_copies
from pairgwas.simulate.losses import kept_haplotypes
from pairgwas.simulate.probes import call_shares, draw_probes
from pairgwas.simulate.settings import CohortSettings
from pairgwas.simulate.shares import Duplications, allele_shares


@dataclass(frozen=True)
class Block:
    """`sites` has chrom, pos, snp, ref, alt and each probe's faults. The rest: (SNPs, patients)."""

    sites: pd.DataFrame
    normals: np.ndarray  # ALT copies called
    tumors: np.ndarray
    first_haplotype: np.ndarray  # its allele, as a phaser with switch errors would give it
    alleles: np.ndarray  # the true ones, with a last axis of two haplotypes
    kept: np.ndarray  # the haplotype that the tumor has more of, or -1

    @classmethod
    def joined(cls, blocks: list["Block"]) -> "Block":
        sites = pd.concat([block.sites for block in blocks], ignore_index=True)
        names = [own.name for own in fields(cls)[1:]]
        return cls(sites, *(np.concatenate([getattr(b, name) for b in blocks]) for name in names))

    def all_knowing_chi_square(self, snp: int) -> float:
        """The sign test of one who knows every imbalanced heterozygote's allele in this row."""
        alleles, kept = self.alleles[snp], self.kept[snp]
        choosing = (kept >= 0) & (alleles[:, 0] != alleles[:, 1])
        toward_alt = 2.0 * alleles[choosing, kept[choosing]] - 1
        return float(toward_alt.sum() ** 2 / max(len(toward_alt), 1))


def blocks_from_losses(
    sites: pd.DataFrame,
    haplotypes: Iterable[tuple[slice, np.ndarray]],
    losses: pd.DataFrame,
    patients: pd.DataFrame,
    settings: CohortSettings,
    random: np.random.Generator,
) -> Iterator[Block]:
    purity, switched = patients["purity"].to_numpy(), np.zeros(len(patients), bool)
    for rows, alleles in haplotypes:
        own = sites.iloc[rows]
        kept = kept_haplotypes(losses, own["pos"].to_numpy(), len(patients))
        normals, tumors, bias = call_genotypes(alleles, kept, purity, settings.calling, random)
        phase = reported_phase(alleles, switched, settings.switch_error, random)
        yield Block(own.assign(bias=bias), normals, tumors, phase, alleles, kept)


def blocks_from_shares(
    sites: pd.DataFrame,
    haplotypes: Iterable[tuple[slice, np.ndarray]],
    segments: pd.DataFrame,
    duplications: Duplications,
    patients: pd.DataFrame,
    settings: CohortSettings,
    random: np.random.Generator,
) -> Iterator[Block]:
    purity, on_plate = patients["purity"].to_numpy(), patients["on_plate"].to_numpy()
    imbalanced = segments[segments["major"] > segments["minor"]]
    switched = np.zeros(len(patients), bool)
    for rows, alleles in haplotypes:
        own, positions = sites.iloc[rows], sites["pos"].to_numpy()[rows]
        germline = duplications.germline_copies(positions)
        shares = allele_shares(alleles, germline, sample_copies(segments, purity, positions))

        probes = draw_probes(len(own), settings.physics, random).set_index(own.index)
        normals, tumors = (
            call_shares(share, tissue, probes, on_plate, settings.physics, random)
            for share, tissue in zip(shares, ("normal", "tumor"), strict=True)
        )
        phase = reported_phase(alleles, switched, settings.switch_error, random)
        kept = kept_haplotypes(imbalanced, positions, len(patients))
        yield Block(own.join(probes), normals, tumors, phase, alleles, kept)
