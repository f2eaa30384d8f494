"""Filter the SNPs within the kept patients, choose each effect allele, and take the nine counts."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.errors import InputError
from pairgwas.core.genome import X, chromosome_name, is_pseudoautosomal
from pairgwas.core.threads import in_threads, spans
from pairgwas.io.people.enrollment import LEAST_PEOPLE
from pairgwas.io.store.fields import CALLS
from pairgwas.io.store.packing import rows_per_block
from pairgwas.io.store.reader import Store
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.qc.attrition import attrition, call_attrition, in_words, patient_attrition
from pairgwas.qc.counts import genotype_counts, minor_frequency, sample_mask
from pairgwas.qc.coverage import BY_DEFAULT, Usable, lacks, shallow_calls
from pairgwas.qc.hwe import hwe_p
from pairgwas.qc.outputs import COUNT_COLUMNS, FILTERS, PATIENTS, REMOVED_SITES, SNPS, UNASSIGNED
from pairgwas.qc.samples.sex import people_on
from pairgwas.qc.site_coverage import KitSamples, cover_sites, kit_bit, samples_by_kit

_IN_NORMALS, _IN_PAIRS = "missing in normals", "missing in pairs"
REASONS = (_IN_NORMALS, _IN_PAIRS, "low MAF", "Hardy-Weinberg (HWE)")
_TOO_FEW, _NOT_ON_ALL = f"covered in under {LEAST_PEOPLE} patients", "not on every kit"
_UNCOUNTED = dict.fromkeys(("maf", "minor_copies"), np.nan)
_MOSTLY_MISSING = 0.25  # of all SNPs: enough to name the likely cause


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
    kits: list[KitSamples]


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

    hwe_masks = list(map(mask, _hwe_groups(patients)))
    return _Samples(mask(patients), hwe_masks, samples_by_kit(store, patients))


def _measure(
    store: Store, samples: _Samples, limits: SnpLimits, usable: Usable, chrom: int, span: slice
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Columns of SNPS, and the sites that fail for each reason."""
    rows = np.arange(span.start, span.stop, dtype=np.int32)
    packed = store.read(CALLS, chrom, rows)
    counts = genotype_counts(packed, samples.mask)
    tested = [genotype_counts(packed, mask) for mask in samples.hwe_masks] or [counts]
    # The store counts the later allele of the alphabet; a tie goes to the earlier one.
    block = pd.DataFrame({"chrom": chrom, "row": rows, "flip": counts[:, 0] <= counts[:, 2]})
    covered = cover_sites(store, block, packed, samples.kits, limits.missing_pairs, usable)
    columns = {
        "row": rows,
        "flip": block["flip"].to_numpy(),
        "maf": minor_frequency(counts),
        "minor_copies": counts[:, 1] + 2 * np.minimum(counts[:, 0], counts[:, 2]),
        "hwe_p": np.minimum(len(tested) * np.min([hwe_p(group) for group in tested], axis=0), 1),
        "n_pairs": covered.usable.found,
        "kits": np.bitwise_or.reduce(covered.has * [[kit_bit(kit.number)] for kit in samples.kits]),
    }
    faults = {_IN_NORMALS: covered.normals.misses_over(limits.missing_normals)}
    if any(len(kit.tumors) for kit in samples.kits):
        columns.update(zip(COUNT_COLUMNS, covered.nine.T, strict=True))
        columns["no_models"] = covered.modelled.misses_over(limits.missing_pairs)
        faults[_IN_PAIRS] = covered.usable.misses_over(limits.missing_pairs)
        faults[_TOO_FEW] = covered.usable.wanted < LEAST_PEOPLE
    else:
        # Cases and controls are seldom spread evenly over kits, so only shared sites are fair.
        faults[_NOT_ON_ALL] = covered.has.sum(axis=0) < len(samples.kits)
    faults["low MAF"] = (columns["maf"] < limits.maf) | (columns["maf"] == 0)
    faults["Hardy-Weinberg (HWE)"] = columns["hwe_p"] < limits.hwe_p
    return columns, faults


def _unusable(
    sites: pd.DataFrame, chrom: int, patients: pd.DataFrame, build: str | None
) -> np.ndarray:
    """For each site, why no filter need see it; or an empty text."""
    studied = patients.dropna(subset="tumor") if patients["tumor"].notna().any() else patients
    reason, n_left = "", len(people_on(chrom, studied))
    if n_left < LEAST_PEOPLE <= n_left + lacks(chrom, studied).sum():
        reason = f"chromosome {chromosome_name(chrom)} has no reads or calls"
    elif n_left < LEAST_PEOPLE:
        reason = f"on X, with under {LEAST_PEOPLE} women"
    if chrom != X:
        return np.full(len(sites), reason)
    return np.where(is_pseudoautosomal(sites["pos"], build), "pseudoautosomal", reason)


def filtered_blocks(
    store: Store,
    patients: pd.DataFrame,
    limits: SnpLimits,
    build: str | None = None,
    usable: Usable = BY_DEFAULT,
) -> Iterator[tuple[pd.DataFrame | None, pd.DataFrame]]:
    """Rows of outputs.SNPS and of outputs.REMOVED_SITES, a chromosome at a time."""
    for chrom in store.n_sites:
        sites = store.sites(chrom)
        unusable = _unusable(sites, chrom, patients, build)
        if not (is_usable := unusable == "").all():
            dropped = sites[["snp"]].assign(reason=unusable, **_UNCOUNTED)[~is_usable]
            yield None, dropped.reset_index(drop=True)
        if not is_usable.any():
            continue
        samples = _choose_samples(store, people_on(chrom, patients))
        first, size = int(is_usable.argmax()), rows_per_block(len(store.samples))
        # The usable sites lie together, between the two pseudoautosomal regions.
        blocks = [slice(first + s.start, first + s.stop) for s in spans(is_usable.sum(), size)]
        measured = in_threads(partial(_measure, store, samples, limits, usable, chrom), blocks)
        columns, faults = (
            {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            for parts in zip(*measured, strict=True)
        )
        sites = sites[is_usable]
        fault = np.select(list(faults.values()), range(len(faults)), -1)
        lacks_calls = columns.pop("no_models", np.zeros(len(sites), bool))
        a, b, flip = sites["allele_a"], sites["allele_b"], columns["flip"]
        snps = sites[["snp", "pos", "ref_allele"]].assign(
            chrom=chrom,
            effect_allele=a.where(flip, b),
            other_allele=b.where(flip, a),
            no_models=pd.array([_IN_PAIRS], "str").take(lacks_calls - 1, allow_fill=True),
            **columns,
        )
        reasons = pd.array(list(faults), "str").take(fault[fault >= 0])
        dropped = snps.loc[fault >= 0, ["snp", *_UNCOUNTED]].reset_index(drop=True)
        yield snps[fault < 0].drop(columns="minor_copies"), dropped.assign(reason=reasons)


def filter_snps(
    study: Study,
    limits: SnpLimits,
    build: str | None = None,
    usable: Usable = BY_DEFAULT,
    say: Callable[[str], None] = print,
) -> Parts:
    """Filter the SNPs, take their nine counts, and account for all that was removed."""
    patients, unusable, n_kept = study.load(PATIENTS), study.store.excluded(), 0
    yield REMOVED_SITES, unusable.assign(**_UNCOUNTED)
    counts, cohort = Counter(unusable["reason"]), patients[patients["reason"] == ""]
    for kept, dropped in filtered_blocks(study.store, cohort, limits, build, usable):
        counts.update(dropped["reason"].value_counts().to_dict())
        yield REMOVED_SITES, dropped
        if kept is not None:
            n_kept += len(kept)
            yield SNPS, kept
    removed = {reason: counts[reason] for reason in (*sorted(set(counts) - set(REASONS)), *REASONS)}
    accounts = [patient_attrition(patients), attrition("SNPs", n_kept, removed)]
    steps = pd.concat([*accounts, *call_attrition(study.store.status_counts)])
    cause = shallow_calls(study.store, usable.min_depth)
    n_missing = counts[_IN_NORMALS] + counts[_IN_PAIRS]
    if n_kept == 0:
        raise InputError(
            f"No SNP passed the filters; their limits are under qc.{cause}\n{in_words(steps)}"
        )
    if cause and n_missing > _MOSTLY_MISSING * (n_kept + n_missing):
        say(f"SNPs dropped for missing calls: {n_missing:,}.{cause}")
    yield FILTERS, steps
