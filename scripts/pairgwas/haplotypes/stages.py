"""Phase and scan the study's chromosomes, and test each SNP."""

from functools import partial

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.threads import in_threads
from pairgwas.cohort.outputs import COHORT, SNPS
from pairgwas.haplotypes import outputs as out
from pairgwas.haplotypes.duplications import NEIGHBORHOOD
from pairgwas.haplotypes.phase_sources import phase_of_pairs
from pairgwas.haplotypes.scan import scan_chromosome
from pairgwas.haplotypes.signals import SignalSource
from pairgwas.haplotypes.silence import IN_WORDS, Silence
from pairgwas.haplotypes.statistics import detected_shares, lean_toward_ref, retention_tests
from pairgwas.model.mle import chi_square_p
from pairgwas.store.blocks import block_calls
from pairgwas.store.planes import SIGNALS, Plane
from pairgwas.store.reader import Store
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts
from pairgwas.tables.parquet import beside

_SILENCED = {
    why: f"silenced: {words}; tested from its neighbors alone" for why, words in IN_WORDS.items()
}
_SET_ASIDE = (
    "set aside, with no test: it looks like a germline duplication, since balanced tumors show it"
    f" too and the evidence ends within {NEIGHBORHOOD // 1000} kb"
)


def _oriented(sums: pd.DataFrame, flip: pd.Series, sites: pd.DataFrame) -> pd.DataFrame:
    """From the store's alleles A and B, to the effect allele and to REF."""
    is_ref = [sites["ref_allele"] == sites[allele] for allele in ("allele_a", "allele_b")]
    shown = [sums.pop("shown_a"), sums.pop("shown_b")]
    return sums.drop(columns=["chrom", "pos"]).assign(
        sum_d=np.where(flip, -sums["sum_d"], sums["sum_d"]),
        shown_ref=np.select(is_ref, shown, np.nan),
        shown_alt=np.select(is_ref, shown[::-1], np.nan),
    )


def _signal_sources(
    store: Store, snps: pd.DataFrame, sites: pd.DataFrame, columns: np.ndarray
) -> list[SignalSource]:
    chrom, rows = int(snps["chrom"].iloc[0]), snps["row"].to_numpy()
    is_ref = [sites["ref_allele"] == sites[allele] for allele in ("allele_a", "allele_b")]

    def read(plane: Plane, span: slice) -> np.ndarray:
        return store.signal(plane, chrom, rows[span], columns)

    return [
        SignalSource(plane, partial(read, plane), np.select(is_ref, [1, -1], 0))
        for plane in SIGNALS
        if store.has(plane, chrom)
    ]


def _scan(study: Study, chrom: int, cohort: pd.DataFrame, source: str) -> Parts:
    store, pairs = study.store, cohort.dropna(subset="tumor")
    snps = study.load(SNPS, ["chrom", "pos", "row", "flip"], chrom)
    sites = store.sites(chrom).loc[snps.index]
    columns = [store.columns(pairs[tissue]) for tissue in ("normal", "tumor")]
    normals, tumors = in_threads(partial(block_calls, store, snps), columns)
    phase = phase_of_pairs(study, source, snps, cohort, normals, tumors)
    sources = _signal_sources(store, snps, sites, np.concatenate(columns))
    scan = scan_chromosome(normals, tumors, snps["pos"].to_numpy(), phase, sources)

    yield out.SCANS, _oriented(scan.per_snp(chrom).set_axis(snps.index), snps["flip"], sites)
    patients = pairs["patient"].array
    named = patients.take(scan.segments["patient"].to_numpy())
    yield out.SCANNED_SEGMENTS, scan.segments.assign(patient=named, chrom=chrom)
    seen = {"n_phased": np.count_nonzero(phase.first, axis=0), "is_noisy": scan.noisy_tumors}
    seen["evidence"] = scan.evidence
    yield out.SCANNED_TUMORS, pd.DataFrame({"patient": patients, "chrom": chrom, **seen})


def scan_tumors(study: Study, source: str) -> Parts:
    """This shard's chromosomes. `source` is the config's `phase`."""
    cohort = study.load(COHORT)
    for chrom in study.own_chromosomes(SNPS):
        yield from _scan(study, chrom, cohort, source)


def _rates(tumors: pd.DataFrame, segments: pd.DataFrame) -> pd.DataFrame:
    rates = tumors.groupby("patient").agg(
        n_heterozygous=("n_phased", "sum"), noisy_chromosomes=("is_noisy", "sum")
    )
    detected = (
        segments.groupby("patient")["n_heterozygous"].sum().reindex(rates.index, fill_value=0)
    )
    by_evidence = tumors.groupby(["patient", "evidence"])["n_phased"].sum().unstack()
    return rates.assign(
        detected_share=detected / rates["n_heterozygous"], evidence=by_evidence.idxmax(axis=1)
    )


def _control_p(snps: pd.DataFrame) -> pd.Series:
    """With no tau, which would hide what a control is there to show."""
    tested = snps[(snps["control_n_informative"] > 0) & ~snps["set_aside"]]
    statistic = tested["control_sum_d"] ** 2 / tested["control_sum_d_squared"]
    return pd.Series(chi_square_p(statistic.to_numpy()), tested.index)


def score_retention(study: Study) -> Parts:
    """Test each SNP for an allele that tumors favor, and say what the scans found on the way."""
    snps = beside(study.load(SNPS, ["snp", "chrom", "pos"]), study.load(out.SCANS))
    segments = study.load(out.SCANNED_SEGMENTS).sort_values(["patient", "chrom", "start"])
    rates = _rates(study.load(out.SCANNED_TUMORS), segments)
    if not rates["n_heterozygous"].any():
        raise InputError(
            "config: phase: no kept normal is phased. Remove the key to have them phased."
        )
    tests, tau = retention_tests(snps)
    if snps["control_sum_d_squared"].any():
        tests["control_p"] = _control_p(snps)
    is_silenced = snps["silenced"] != Silence.HEARD
    record = {
        "tau": tau,
        "ref_lean": lean_toward_ref(snps),
        **{f"n_by_{own}": (rates["evidence"] == own).sum() for own in out.EVIDENCE},
        "median_informative": int(snps["n_informative"].median()),
        "n_silenced": (is_silenced & ~snps["set_aside"]).sum(),
        "n_set_aside": snps["set_aside"].sum(),
    }
    listed = snps[is_silenced | snps["set_aside"]]
    reasons = pd.array(
        listed["silenced"].map(_SILENCED).astype("str").mask(listed["set_aside"], _SET_ASIDE)
    )
    yield out.RETENTION, tests
    yield out.RETENTION_RECORD, pd.DataFrame([record])
    yield (
        out.SILENCED_SNPS,
        listed[["snp", "chrom", "pos"]].reset_index(drop=True).assign(reason=reasons),
    )
    yield out.LOH_FREQUENCY, detected_shares(snps, len(rates))
    yield out.LOH_SEGMENTS, segments
    yield out.LOH_RATES, rates
