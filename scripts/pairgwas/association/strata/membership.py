"""A study's strata, who is shown in each level, and the sums of their d."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.association.score_test import Scores
from pairgwas.association.signals.outputs import SIGNALS
from pairgwas.association.strata.covariates import read_covariates
from pairgwas.association.strata.levels import SMALL_LEVELS, left_out, levels_of
from pairgwas.association.strata.outputs import LEAST_FOR_GENES
from pairgwas.association.strata.privacy import Disclosure
from pairgwas.association.untyped.merging import present_on
from pairgwas.association.untyped.outputs import UNTYPED_PATIENTS
from pairgwas.core.compiled.jit import kernel
from pairgwas.core.errors import InputError
from pairgwas.core.tables.typed import plain
from pairgwas.imbalance.fitted import D_SCALE
from pairgwas.imbalance.posteriors import add_patient
from pairgwas.io.people.enrollment import LEAST_PEOPLE
from pairgwas.io.people.outputs import FROM_BARCODES
from pairgwas.io.study import Study
from pairgwas.qc.outputs import COHORT, PATIENTS, SNPS, UNASSIGNED
from pairgwas.qc.samples.sex import people_on
from pairgwas.qc.site_coverage import kit_bit

Say = Callable[[str], None]
People = tuple[str, ...]


@dataclass(frozen=True)
class Stratum:
    """`levels` is by patient, and lacks the withheld. add_up explains `groups` and `codes`."""

    name: str
    levels: pd.Series
    groups: pd.Series
    codes: np.ndarray
    n_withheld: pd.Series

    @property
    def sizes(self) -> pd.Series:
        return self.levels.value_counts(sort=False)

    @property
    def ranked(self) -> np.ndarray:
        """The codes of the levels that get their own ranking of genes."""
        return np.flatnonzero((self.sizes >= LEAST_FOR_GENES) & (self.sizes.index != SMALL_LEVELS))

    def sums(self, all_d: np.ndarray, sites: pd.Index, chosen: np.ndarray) -> np.ndarray:
        """(sites, levels, 4), for the levels with the `chosen` codes; -1 is for those in none."""
        codes = pd.Index(chosen).get_indexer(self.codes.ravel()).reshape(self.codes.shape)
        sums = np.zeros((len(sites), len(chosen), 4), np.float32)
        add_up(all_d, np.array(self.groups.loc[sites], np.int64), codes.astype(np.int64), sums)
        return sums


def _all_levels(
    study: Study, kept: pd.Index, names: Sequence[str], files: Mapping[str, Sequence[str]], say: Say
) -> Iterator[tuple[str, pd.Series]]:
    """Those that are asked for, and then those that the barcodes and the ancestries give."""
    patients = study.load(PATIENTS).dropna(subset=["normal", "tumor"])
    given = read_covariates(names, files, patients.set_index("patient", drop=False))
    for name, cells in given.items():
        levels = levels_of(name, cells.loc[kept])
        if levels.isna().all():
            raise InputError(
                f"config: strata: no value of {name} has {LEAST_PEOPLE} of the kept patients, and"
                " smaller levels would give their genotypes away. Join its values, or drop it."
            )
        for line in left_out(name, cells.loc[kept], levels):
            say(line)
        yield name, levels
    known = patients[["patient", "ancestry"]].replace({"ancestry": {UNASSIGNED: None}})
    if FROM_BARCODES in study:
        known = study.load(FROM_BARCODES).merge(known)
    for name, cells in known.set_index("patient").loc[kept].items():
        levels = levels_of(name, cells)
        if plain(name) not in map(plain, given) and len(levels.cat.categories) > 1:
            yield name, levels


def snp_groups(study: Study) -> tuple[pd.Series, list[People]]:
    """Each SNP's group, by site, and the patients who are tested at the SNPs of each group.

    Men on X, and patients whose kit lacks a site, add nothing there, and so hide nobody. Of the
    untyped variants, only the signals' leads have a group.
    """
    pairs, snps = study.load(COHORT).dropna(subset="tumor"), study.load(SNPS, ["chrom", "kits"])
    pairs = pairs.assign(bit=pairs["kit"].map(kit_bit))
    numbers: dict[People, int] = {}
    groups = np.zeros(len(snps), np.int64)
    for (chrom, kits), rows in snps.groupby(["chrom", "kits"]).indices.items():
        people = people_on(chrom, pairs)
        tested = tuple(people["patient"][people["bit"] & kits != 0])
        groups[rows] = numbers.setdefault(tested, len(numbers))
    leads = (
        study.load(SIGNALS, ["site", "chrom"])
        if UNTYPED_PATIENTS in study
        else snps[:0].reset_index()
    )
    leads = leads[~leads["site"].isin(snps.index)]
    present = (pairs["patient"][present_on(study, chrom, len(pairs))] for chrom in leads["chrom"])
    of_leads = np.array(
        [numbers.setdefault(tuple(people), len(numbers)) for people in present], np.int64
    )
    return pd.Series(np.r_[groups, of_leads], np.r_[snps.index, leads["site"]]), list(numbers)


def strata_of(
    study: Study, names: Sequence[str], files: Mapping[str, Sequence[str]], say: Say
) -> Iterator[Stratum]:
    kept = pd.Index(study.load(COHORT).dropna(subset="tumor")["patient"])
    if not (strata := list(_all_levels(study, kept, names, files, say))):
        return
    everyone, (groups, tested) = tuple(kept), snp_groups(study)
    disclosures = {people: Disclosure(pd.Index(people)) for people in (everyone, *tested)}
    for name, given in strata:
        levels = disclosures[everyone].shown_levels(name, given).cat.remove_unused_categories()
        shown = [
            levels if people == everyone else disclosures[people].shown_levels(name, levels)
            for people in tested
        ]
        n_withheld = given[levels.isna()].value_counts(sort=False)
        if counts := ", ".join(f"{level} {n:,}" for level, n in n_withheld.items() if n):
            say(
                f"{name}: some patients are withheld from their levels ({counts}). With them, a"
                f" difference of the public sums would show fewer than {LEAST_PEOPLE} patients."
            )
        if levels.notna().any():
            codes = np.array([of_group.cat.codes for of_group in shown])
            yield Stratum(name, levels, groups, codes, n_withheld)


@kernel
def add_up(all_d: np.ndarray, groups: np.ndarray, codes: np.ndarray, sums: np.ndarray) -> None:
    """Add the (SNPs, pairs) int8 d to the (SNPs, levels, 4) `sums`.

    `groups` has each SNP's group, and `codes` is (groups, pairs): a pair's level there, or -1.
    """
    for snp in range(len(all_d)):
        levels = codes[groups[snp]]
        for patient in range(len(levels)):
            if all_d[snp, patient] != 0 and levels[patient] >= 0:
                add_patient(sums[snp, levels[patient]], all_d[snp, patient] / D_SCALE)


def as_scores(sums: np.ndarray) -> tuple[Scores, np.ndarray]:
    """The scores before tau is allowed for, and the number of informative patients."""
    score, information, certainty, n_informative = np.moveaxis(sums.astype(float), -1, 0)
    return Scores(score, information, certainty), n_informative.astype(np.int64)
