"""Simulate a cohort of tumor-normal pairs, a block of SNPs at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pairgwas.base.genome import AUTOSOME_LENGTHS
from pairgwas.simulate.calling import Calling, call_genotypes, option, reported_phase
from pairgwas.simulate.genes import draw_genes
from pairgwas.simulate.haplotypes import Chromosome, draw_chromosome, haplotype_blocks
from pairgwas.simulate.losses import draw_losses, favor_alt, kept_haplotypes

# GDC's words, so that the TCGA configs work on a simulated download.
ANCESTRIES = ("white", "black or african american", "asian")
_LOH_AT_PLANTED_GENES = 0.55
_MARGIN = 101_000


@dataclass(frozen=True)
class CohortSettings:
    pairs: int = option(500, "number of patients", 2, 50_000)
    snps: int = option(20_000, "number of SNPs", 50, 50_000_000)
    chromosomes: int = option(8, "number of chromosomes", 1, 22)
    spacing: int = option(5_000, "mean bases between SNPs, if the chromosome has room", 10, 10**7)
    planted: int = option(3, "genes with a favored allele, one per chromosome at most", 0, 22)
    odds: float = option(4, "odds that a loss keeps the favored allele", 1, 1000)
    other_ancestry: float = option(0.15, "share of patients from two other populations")
    fst: float = option(0.12, "genetic distance between the populations", 0.0001, 0.5)
    unlabelled: float = option(0.1, "share of patients whose ancestry is not reported", 0, 0.9)
    loh: float = option(0.2, "mean share of the genome lost in a tumor")
    loh_extent: float = option(1, "share of each chromosome in which LOH can occur")
    lowest_purity: float = option(0.3, "purity is uniform from this")
    highest_purity: float = option(1, "to this")
    switch_error: float = option(0.02, "chance of a phase switch at each heterozygote", 0, 0.5)
    seed: int = option(1, "seed of all that is random", 0, 2**62)
    build: str = "hg19"
    calling: Calling = field(default_factory=Calling)


@dataclass(frozen=True)
class Block:
    """(SNPs, patients) called ALT copies, and the phased normals' allele on the first haplotype."""

    sites: pd.DataFrame
    normals: np.ndarray
    tumors: np.ndarray
    first_haplotype: np.ndarray


class Cohort:
    """`patients` is known at once. `genes`, `planted` and `losses` fill up as `blocks` runs."""

    def __init__(self, settings: CohortSettings) -> None:
        self.settings = settings
        self.random = random = np.random.default_rng(settings.seed)
        n, others = settings.pairs, settings.other_ancestry
        self._populations = random.choice(3, n, p=[1 - others, 0.6 * others, 0.4 * others])
        self._burden = 2 * random.beta(3, 3, n)
        ancestry = np.array(ANCESTRIES)[self._populations]
        purities = sorted((settings.lowest_purity, settings.highest_purity))
        self.patients = pd.DataFrame(
            {
                "patient": [f"P{i + 1:05d}" for i in range(n)],
                "ancestry": ancestry,
                "race": np.where(random.random(n) < settings.unlabelled, "not reported", ancestry),
                "purity": random.uniform(purities[0], purities[1], n),
            }
        )
        lengths = AUTOSOME_LENGTHS[settings.build][: settings.chromosomes]
        self.lengths = dict(enumerate(lengths, 1))
        self.genes: list[pd.DataFrame] = []
        self.losses: list[pd.DataFrame] = []
        self.planted: list[dict[str, object]] = []

    def _plant(
        self, chromosome: Chromosome, genes: pd.DataFrame, losses: pd.DataFrame
    ) -> pd.DataFrame:
        sites = chromosome.sites
        gene = np.searchsorted(genes["start"], sites["pos"]) - 1
        in_gene = sites["pos"].to_numpy() <= genes["end"].to_numpy()[gene]
        # A common SNP in a gene, with a little chance in the choice.
        rarity = np.abs(chromosome.frequencies[:, 0] - 0.4) + 0.1 * self.random.random(len(sites))
        snp = int(np.argmin(rarity + ~in_gene))
        blocks = haplotype_blocks(chromosome, self._populations)
        alleles = next(own[snp - span.start] for span, own in blocks if snp < span.stop)
        site, odds = sites.iloc[snp], self.settings.odds
        truth = {"gene": genes["gene"].iloc[gene[snp]], **site[["snp", "chrom", "pos"]]}
        self.planted.append({**truth, "favored_allele": site["alt"], "odds": odds})
        return favor_alt(losses, site["pos"], alleles, odds, self.random)

    def _chromosome_blocks(self, chrom: int, n_snps: int, is_planted: bool) -> Iterator[Block]:
        settings, random = self.settings, self.random
        span = min(n_snps * settings.spacing + _MARGIN, self.lengths[chrom])
        n_populations = len(ANCESTRIES) if settings.other_ancestry else 1
        chromosome = draw_chromosome(chrom, n_snps, span, n_populations, settings.fst, random)
        positions = chromosome.sites["pos"].to_numpy()
        first, last = int(positions[0]), int(positions[-1])
        self.genes.append(draw_genes(chrom, first, last, random))
        share, extent = settings.loh * random.uniform(0.6, 1.4), settings.loh_extent
        if is_planted:
            share, extent = max(share, _LOH_AT_PLANTED_GENES), 1
        losses = draw_losses(
            share * self._burden, first, first + int(extent * (last - first)), random
        )
        if is_planted:
            losses = self._plant(chromosome, self.genes[-1], losses)
        self.losses.append(losses.assign(chrom=chrom))
        purity, switched = self.patients["purity"].to_numpy(), np.zeros(settings.pairs, bool)
        for rows, alleles in haplotype_blocks(chromosome, self._populations):
            kept = kept_haplotypes(losses, positions[rows], settings.pairs)
            normals, tumors, bias = call_genotypes(alleles, kept, purity, settings.calling, random)
            phase = reported_phase(alleles, switched, settings.switch_error, random)
            yield Block(chromosome.sites.iloc[rows].assign(bias=bias), normals, tumors, phase)

    def blocks(self) -> Iterator[Block]:
        lengths = np.array(list(self.lengths.values()))
        spare = self.settings.snps - len(lengths)
        counts = 1 + np.diff(np.cumsum(lengths) * spare // lengths.sum(), prepend=0)
        planted = self.random.permutation(len(lengths))[: self.settings.planted]
        for i, n_snps in enumerate(counts):
            yield from self._chromosome_blocks(i + 1, int(n_snps), i in planted)
