"""Whether a run can be trusted, in four checks. Rare variants and copy numbers add their own."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from pairgwas.association.sets.ranking import REACH, SIGNIFICANT_Q
from pairgwas.association.snp_tests import blocks_of
from pairgwas.core.p_values import benjamini_hochberg
from pairgwas.imbalance.artifacts.local_bias import NEIGHBORHOOD
from pairgwas.qc.samples.pair_checks import more_than_a_few
from pairgwas.report.words import cell, counted, percent

_MOST_FAILED_PAIRS = 0.1
_LEAST_SNPS, _SMALL_P, _MOST_EXCESS, _ERRORS_ALLOWED = 1000, 0.01, 1.5, 3
_MOST_MASKED, _MOST_TAU, _DOUBTFUL_CONTROL = 0.1, 0.3, 0.001
MOST_RHAT, MOST_DISTANCE, _MOST_DOUBTFUL_SEGMENTS = 1.05, 0.03, 0.01


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["good", "doubtful", "partly run", "not run"]
    text: str


def _unchecked(people: pd.DataFrame, kept: pd.DataFrame) -> list[str]:
    """A sentence for each part of the checks that could not run for all who passed."""
    pairs, is_paired = kept[kept["tumor"].notna()], people["tumor"].notna().any()

    def whom(is_unchecked: pd.Series) -> str:
        noun = "patient" if is_paired else "sample"
        return "" if is_unchecked.all() else f" for {counted(is_unchecked.sum(), noun)}"

    parts = {
        "whether tumor and normal are of one person": pairs["opposite_homozygous"].isna(),
        "whether anyone is in the study twice": ~kept["duplicates_checked"],
    }
    if "contamination" in pairs:
        parts["how contaminated the tumors are"] = pairs["contamination"].isna()
    sentences = [
        f"Too few common SNPs are called to tell{whom(is_unchecked)} {part}."
        for part, is_unchecked in parts.items()
        if is_unchecked.any()
    ]
    if is_paired and not more_than_a_few(pairs["imbalanced"].eq("tumor").sum(), len(pairs)):
        sentences.append(
            "Too few tumors show an imbalance to tell whether tumors and normals were exchanged."
        )
    return sentences


def check_pairs(patients: pd.DataFrame) -> Check:
    """In a study without tumors, there are only duplicates and missing calls to find."""
    people = patients[patients["kit"].notna()]  # the rest were left out by the user's tables
    is_paired, passed = people["tumor"].notna().any(), people[people["ancestry"].notna()]
    name, checked = ("pairs", people[people["tumor"].notna()]) if is_paired else ("samples", people)
    failed, unchecked = ~checked.index.isin(passed.index), _unchecked(people, passed)
    can_match = checked["opposite_homozygous"][~failed].notna()
    found = []
    if failed.any():
        reasons = "; ".join(
            f"{why}: {n:,}" for why, n in checked["reason"][failed].value_counts().items()
        )
        found.append(
            f"{failed.sum():,} of {len(checked):,} {name} failed their checks,"
            f" and were dropped ({reasons})."
        )
    elif can_match.all():
        found.append(f"In all {len(checked):,} pairs, tumor and normal match.")
    elif not unchecked:
        found.append(f"None of the {len(checked):,} samples is a duplicate, or poorly called.")
    if failed.mean() > _MOST_FAILED_PAIRS:
        found.append("So many points to a fault in the whole cohort.")
        return Check(name, "doubtful", " ".join(found + unchecked))
    if not unchecked:
        return Check(name, "good", " ".join(found))
    has_run = found or can_match.any() or passed["duplicates_checked"].any()
    return Check(name, "partly run" if has_run else "not run", " ".join(found + unchecked))


def check_calibration(snps: pd.DataFrame, findings: pd.DataFrame) -> Check:
    """`snps` is indexed by site, with chrom, pos and p. `findings` have chrom and pos."""
    is_far = snps["p"].notna().to_numpy(copy=True)
    chroms, positions = snps["chrom"].to_numpy(), snps["pos"].to_numpy()
    for finding in findings.head(200).itertuples():
        is_far &= (chroms != finding.chrom) | (np.abs(positions - finding.pos) > REACH)
    if is_far.sum() < _LEAST_SNPS:
        where = " away from the findings" if len(findings) else ""
        text = f"With fewer than {_LEAST_SNPS:,} SNPs tested{where}, p-values cannot be checked."
        return Check("calibration", "not run", text)
    is_small = snps["p"].to_numpy()[is_far] < _SMALL_P
    excess = np.bincount(blocks_of(snps[is_far]), is_small - _SMALL_P)
    # Linked SNPs rise and fall together, so the margin comes from blocks of them.
    margin = _ERRORS_ALLOWED * np.sqrt(np.sum(excess**2)) / len(is_small)
    share, limit = is_small.mean(), max(_SMALL_P + margin, _MOST_EXCESS * _SMALL_P)
    text = (
        f"{'Away from the findings, ' if len(findings) else ''}{percent(share)} of SNPs"
        f" have p < {_SMALL_P}. Chance gives {_SMALL_P:.0%} on average"
    )
    if share > limit:
        text += ", and this is too far above that: the p-values may be too small."
        return Check("calibration", "doubtful", text)
    if share > _SMALL_P:
        text += f", and up to {percent(limit)} is no cause for doubt among these linked SNPs"
    return Check("calibration", "good", f"{text}.")


def control_findings(control_p: pd.Series) -> int:
    """The SNPs that the test finds in the normals."""
    return int((benjamini_hochberg(control_p.fillna(1).to_numpy()) < SIGNIFICANT_Q).sum())


def _control_doubts(snps: pd.DataFrame, signals: pd.DataFrame, has_tumor: bool) -> list[str]:
    biased = signals[snps["control_p"].reindex(signals["site"]).to_numpy() < _DOUBTFUL_CONTROL]
    if len(biased):
        cause = (
            "The likely cause is the tumor in them, which is not all taken out; a true signal"
            " would then show there too."
            if has_tumor
            else "That points to a germline duplication or faulty mapping, and not to the tumors."
        )
        leads = ", ".join(biased["lead_snp"])
        return [f"The normals lean to one allele as well at {leads}. {cause}"]
    n_found = control_findings(snps["control_p"])
    return [f"The negative control finds {counted(n_found, 'SNP')} in the normals."][:n_found]


def check_bias(record: dict[str, Any], snps: pd.DataFrame, signals: pd.DataFrame) -> Check:
    """`record` is the haplotype test's. `snps` has control_p if there are depths or BAF."""
    faulty = (record["n_masked"] + record["n_set_aside"]) / len(snps)
    facts = [f"Each SNP was judged against its neighbors, and {percent(faulty)} looked faulty."]
    doubts = ["With so many, the neighbors are in doubt too."] * bool(faulty > _MOST_MASKED)
    if record["tau"] > _MOST_TAU:
        doubts.append(
            f"Much bias is left (tau = {record['tau']:.2f}). The p-values allow for it, at a cost"
            " in power."
        )
    notes = []
    if record["n_local_bias"]:
        notes.append(
            f"{counted(record['n_local_bias'], 'SNP')} lay around a local bias, as from a capture"
            " kit or a duplication, and only their flanks were used."
        )
    if n_mixed := record["n_tumor_in_normal"]:
        notes.append(
            f"There is tumor in {counted(n_mixed, 'normal')}, at a median of"
            f" {percent(record['tumor_in_normal'])}; that was allowed for."
        )
    if "control_p" in snps:
        of_control = _control_doubts(snps, signals, n_mixed > 0)
        doubts += of_control
        notes += ["The negative control finds nothing."] * (not of_control)
    # An untyped lead has its evidence from the typed SNPs around it, and so is checked with them.
    sites, checked = signals["site"].to_numpy(), snps.index[snps["checked_by_flanks"]].to_numpy()
    reach = NEIGHBORHOOD * (snps.index.get_indexer(sites) < 0)
    is_checked = checked.searchsorted(sites + reach, "right") > checked.searchsorted(sites - reach)
    unchecked = signals["lead_snp"][~is_checked]
    if len(unchecked):
        notes.append(
            f"A local bias cannot be ruled out at {', '.join(unchecked)}: too few tumors are known"
            f" to be balanced beyond {NEIGHBORHOOD // 1000} kb of it."
        )
    text = " ".join(facts + doubts + notes)
    return Check("bias", "doubtful" if doubts else "partly run" if len(unchecked) else "good", text)


def check_chains(segments: pd.DataFrame) -> Check:
    if segments.empty:
        return Check("chains", "not run", "No gene has calls enough for the Bayesian models.")
    doubtful = (segments.filter(like="_rhat") > MOST_RHAT).any(axis=1)
    doubtful |= (segments.filter(like="_distance") > MOST_DISTANCE).any(axis=1)
    settled = f"{cell((~doubtful).sum())} of {counted(len(segments), 'segment')}"
    text = f"The Bayesian models' Markov chains settled in {settled}."
    if doubtful.sum() > _MOST_DOUBTFUL_SEGMENTS * len(segments):
        return Check("chains", "doubtful", f"{text} Raise mcmc.draws. No signal depends on them.")
    return Check("chains", "good", text)
