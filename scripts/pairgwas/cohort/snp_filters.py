"""Filter the SNPs within the kept patients, choose each effect allele, and take the nine counts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.genome import X, is_pseudoautosomal
from pairgwas.base.threads import in_threads, spans
from pairgwas.cohort.attrition import attrition, call_attrition, in_words, patient_attrition
from pairgwas.cohort.counts import (
    genotype_counts,
    minor_frequency,
    nine_counts,
    sample_mask,
)
from pairgwas.cohort.hwe import hwe_p
from pairgwas.cohort.outputs import (
    COUNT_COLUMNS,
    EXCLUDED_SNPS,
    FILTERS,
    PATIENTS,
    SNPS,
    UNASSIGNED,
)
from pairgwas.cohort.sex import people_on
from pairgwas.people.roster import LEAST_PEOPLE, n_studied
from pairgwas.store.packing import MISSING, rows_per_block, unpack
from pairgwas.store.planes import CALLS
from pairgwas.store.reader import Store
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts

REASONS = ("missing in normals", "missing in pairs", "low MAF", "Hardy-Weinberg (HWE)")


@dataclass(frozen=True)
class SnpLimits:
    """The config's `qc`."""

    maf: float
    hwe_p: float
    missing_normals: float
    missing_pairs: float


@dataclass(frozen=True)
class _Samples:
    mask: np.ndarray
    hwe_masks: list[np.ndarray]
    paired_normals: np.ndarray
    tumors: np.ndarray


def _hwe_groups(patients: pd.DataFrame) -> list[pd.DataFrame]:
    """A risk allele leaves equilibrium among cases, and any allele does in a mix of populations.

    With no group, everyone is one.
    """
    controls = patients[patients["status"].fillna(-1) == 0]
    if controls["stratum"].notna().any() or patients["ancestry"].nunique() < 2:
        return [stratum for _, stratum in controls.groupby("stratum", dropna=False)]
    tested = controls if len(controls) else patients
    groups = tested[tested["ancestry"] != UNASSIGNED].groupby("ancestry")
    return [group for _, group in groups if len(group) >= LEAST_PEOPLE]


def _choose_samples(store: Store, patients: pd.DataFrame) -> _Samples:
    def mask(people: pd.DataFrame) -> np.ndarray:
        return sample_mask(store.columns(people["normal"]), len(store.samples))

    pairs = patients[patients["tumor"].notna()]
    hwe_masks = list(map(mask, _hwe_groups(patients)))
    normals, tumors = store.columns(pairs["normal"]), store.columns(pairs["tumor"])
    return _Samples(mask(patients), hwe_masks, normals, tumors)


def _measure(
    store: Store, samples: _Samples, limits: SnpLimits, chrom: int, span: slice
) -> dict[str, np.ndarray]:
    rows = np.arange(span.start, span.stop, dtype=np.int32)
    packed = store.read(CALLS, chrom, rows)
    counts = genotype_counts(packed, samples.mask)
    tested = [genotype_counts(packed, mask) for mask in samples.hwe_masks] or [counts]
    columns = {
        "row": rows,
        # The store counts the later allele of the alphabet; a tie goes to the earlier one.
        "flip": counts[:, 0] <= counts[:, 2],
        "maf": minor_frequency(counts),
        "hwe_p": np.minimum(len(tested) * np.min([hwe_p(group) for group in tested], axis=0), 1),
    }
    lacks_pairs = np.zeros(len(rows), bool)
    if n_pairs := len(samples.tumors):
        tissues = (samples.paired_normals, samples.tumors)
        table = nine_counts(*(unpack(packed, tissue, columns["flip"]) for tissue in tissues))
        columns.update(zip(COUNT_COLUMNS, table.T, strict=True))
        complete = table.sum(axis=1)
        lacks_pairs = ((n_pairs - complete) / n_pairs > limits.missing_pairs) | (complete == 0)
    faults = [
        counts[:, MISSING] / counts.sum(axis=1) > limits.missing_normals,
        lacks_pairs,
        (columns["maf"] < limits.maf) | (columns["maf"] == 0),
        columns["hwe_p"] < limits.hwe_p,
    ]
    return columns | {"fault": np.select(faults, range(len(REASONS)), -1)}


def _unusable_on_x(sites: pd.DataFrame, patients: pd.DataFrame, build: str | None) -> np.ndarray:
    """For each site, why no filter need see it; or an empty text."""
    too_few = n_studied(people_on(X, patients)) < LEAST_PEOPLE
    is_paired = patients["tumor"].notna().any()
    too_few |= is_paired and people_on(X, patients)["tumor"].isna().all()
    reason = f"on X, with under {LEAST_PEOPLE} women" if too_few else ""
    return np.where(is_pseudoautosomal(sites["pos"], build), "pseudoautosomal", reason)


def filtered_blocks(
    store: Store, patients: pd.DataFrame, limits: SnpLimits, build: str | None = None
) -> Iterator[tuple[pd.DataFrame | None, pd.DataFrame]]:
    """Blocks of outputs.SNPS and of outputs.EXCLUDED_SNPS, in the genome's order."""
    for chrom, n_snps in store.n_sites.items():
        sites, is_usable = store.sites(chrom), np.ones(n_snps, bool)
        if chrom == X:
            unusable = _unusable_on_x(sites, patients, build)
            is_usable = unusable == ""
            yield None, sites[["snp"]].assign(reason=unusable)[~is_usable].reset_index(drop=True)
        if not is_usable.any():
            continue
        samples = _choose_samples(store, people_on(chrom, patients))
        first, size = int(is_usable.argmax()), rows_per_block(len(store.samples))
        # The usable sites lie together, between the two pseudoautosomal regions.
        blocks = [slice(first + s.start, first + s.stop) for s in spans(is_usable.sum(), size)]
        measured = in_threads(partial(_measure, store, samples, limits, chrom), blocks)
        for span, columns in zip(blocks, measured, strict=True):
            own, fault = sites.iloc[span], columns.pop("fault")
            snps = pd.DataFrame(
                {
                    "snp": own["snp"],
                    "chrom": chrom,
                    "pos": own["pos"],
                    "effect_allele": own["allele_a"].where(columns["flip"], own["allele_b"]),
                    "other_allele": own["allele_b"].where(columns["flip"], own["allele_a"]),
                    "ref_allele": own["ref_allele"],
                    **columns,
                }
            )
            reasons = pd.array(REASONS, "str").take(fault[fault >= 0])
            dropped = pd.DataFrame({"snp": own["snp"].array[fault >= 0], "reason": reasons})
            yield snps[fault < 0], dropped


def filter_snps(study: Study, limits: SnpLimits, build: str | None = None) -> Parts:
    """Filter the SNPs, take their nine counts, and account for all that was removed."""
    patients, unusable, n_kept = study.load(PATIENTS), study.store.excluded(), 0
    yield EXCLUDED_SNPS, unusable
    counts, cohort = Counter(unusable["reason"]), patients[patients["reason"] == ""]
    for kept, dropped in filtered_blocks(study.store, cohort, limits, build):
        counts.update(dropped["reason"].value_counts().to_dict())
        yield EXCLUDED_SNPS, dropped
        if kept is not None:
            n_kept += len(kept)
            yield SNPS, kept
    removed = {reason: counts[reason] for reason in (*sorted(set(counts) - set(REASONS)), *REASONS)}
    accounts = [patient_attrition(patients), attrition("SNPs", n_kept, removed)]
    steps = pd.concat([*accounts, *call_attrition(study.store.verdicts)])
    if n_kept == 0:
        raise InputError(
            f"No SNP passed the filters; their limits are under qc.\n{in_words(steps)}"
        )
    yield FILTERS, steps
