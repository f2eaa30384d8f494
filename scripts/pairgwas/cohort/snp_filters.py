"""Filter the SNPs within the kept patients, choose each effect allele, and take the nine counts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.genome import X
from pairgwas.base.threads import in_threads, spans
from pairgwas.cohort.attrition import attrition, call_attrition, in_words, patient_attrition
from pairgwas.cohort.counts import (
    genotype_counts,
    minor_frequency,
    nine_counts,
    sample_mask,
)
from pairgwas.cohort.hwe import hwe_p
from pairgwas.cohort.outputs import COUNT_COLUMNS, EXCLUDED_SNPS, FILTERS, PATIENTS, SNPS
from pairgwas.store.packing import MISSING, rows_per_block, unpack
from pairgwas.store.planes import CALLS
from pairgwas.store.reader import Store
from pairgwas.store.sites import FLAW_WORDS, Flaw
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


def _choose_samples(store: Store, patients: pd.DataFrame) -> _Samples:
    def mask(people: pd.DataFrame) -> np.ndarray:
        return sample_mask(store.columns(people["normal"]), len(store.samples))

    pairs = patients[patients["tumor"].notna()]
    # A risk allele leaves equilibrium among cases, and any allele does in a mix of strata.
    controls = patients[patients["status"].fillna(-1) == 0]
    hwe_masks = [mask(stratum) for _, stratum in controls.groupby("stratum", dropna=False)]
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


def unusable_sites(store: Store) -> pd.DataFrame:
    """snp and reason, for the records that no filter sees."""
    on_x = [store.sites(X)[["snp"]]] if X in store.n_sites else []
    reason = FLAW_WORDS[Flaw.NOT_AUTOSOMAL]
    return pd.concat(
        [store.excluded(), *(own.assign(reason=reason) for own in on_x)], ignore_index=True
    )


def filtered_blocks(
    store: Store, patients: pd.DataFrame, limits: SnpLimits
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Blocks of outputs.SNPS and of outputs.EXCLUDED_SNPS, in the genome's order."""
    samples = _choose_samples(store, patients)
    for chrom, n_snps in store.autosomes.items():
        sites = store.sites(chrom)
        blocks = spans(n_snps, rows_per_block(len(store.samples)))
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
                    **columns,
                }
            )
            reasons = pd.array(REASONS, "str").take(fault[fault >= 0])
            dropped = pd.DataFrame({"snp": own["snp"].array[fault >= 0], "reason": reasons})
            yield snps[fault < 0], dropped


def filter_snps(study: Study, limits: SnpLimits) -> Parts:
    """Filter the SNPs, take their nine counts, and account for all that was removed."""
    patients, unusable, n_kept = study.load(PATIENTS), unusable_sites(study.store), 0
    yield EXCLUDED_SNPS, unusable
    removed = Counter(dict(sorted(unusable["reason"].value_counts().items())))
    removed.update(dict.fromkeys(REASONS, 0))
    for kept, dropped in filtered_blocks(study.store, patients[patients["reason"] == ""], limits):
        n_kept += len(kept)
        removed.update(dropped["reason"].value_counts().to_dict())
        yield SNPS, kept
        yield EXCLUDED_SNPS, dropped
    accounts = [patient_attrition(patients), attrition("SNPs", n_kept, removed)]
    steps = pd.concat([*accounts, *call_attrition(study.store.verdicts)])
    if n_kept == 0:
        raise InputError(
            f"No SNP passed the filters; their limits are under qc.\n{in_words(steps)}"
        )
    yield FILTERS, steps
