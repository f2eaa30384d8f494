"""Phase a study's chromosomes, fit each tumor's imbalance, and store it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.memory.scratch import OnDemand, Rows, scratch_copy
from pairgwas.core.threads import spans
from pairgwas.imbalance import outputs as out
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.fitted import as_cells
from pairgwas.imbalance.fitting import ChromosomeFit, fit_chromosome
from pairgwas.imbalance.phasing.sources import phase_of_pairs
from pairgwas.io.store.blocks import block_calls
from pairgwas.io.store.fields import ALLELIC_FIELDS, CallField
from pairgwas.io.store.reader import Store
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.qc.outputs import COHORT, SNPS
from pairgwas.qc.samples.sex import people_on

_ROWS_AT_ONCE = 4096  # a locus is then read without much of its chromosome


def _oriented(sums: pd.DataFrame, flip: pd.Series, toward_alt: np.ndarray) -> pd.DataFrame:
    """From the store's alleles A and B, to the effect allele and to REF."""
    is_ref, shown = [toward_alt > 0, toward_alt < 0], [sums.pop("shown_a"), sums.pop("shown_b")]
    return sums.drop(columns="pos").assign(
        sum_d=np.where(flip, -sums["sum_d"], sums["sum_d"]),
        shown_ref=np.select(is_ref, shown, np.nan),
        shown_alt=np.select(is_ref, shown[::-1], np.nan),
    )


def _d_rows(d: Rows, flip: pd.Series, is_fitted: np.ndarray) -> Iterator[pd.DataFrame]:
    """The rows of STORED_D, which has every pair, from the d toward B of those that were fitted."""
    for rows in spans(len(d), _ROWS_AT_ONCE):
        block = d[rows] * np.where(flip.iloc[rows], -1, 1).astype(np.int8)[:, None]
        if not is_fitted.all():
            block, fitted = np.zeros((len(block), len(is_fitted)), np.int8), block
            block[:, is_fitted] = fitted
        yield pd.DataFrame({"leans": as_cells(block)}, flip.index[rows])


def _segment_rows(segments: pd.DataFrame, sites: pd.DataFrame, source: str) -> pd.DataFrame:
    anchors = sites.iloc[segments["anchor"]].set_axis(segments.index)
    favored = anchors["allele_b"].where(segments["favors_b"], anchors["allele_a"])
    # No other phase is one that the user can see.
    unseen = ["favored_haplotype"] * (source != "input")
    rows = segments.drop(columns=["first", "last", "anchor", "favors_b", *unseen])
    return rows.assign(anchor_snp=anchors["snp"], favored_allele=favored)


def _run_rows(fit: ChromosomeFit) -> pd.DataFrame:
    columns = ["start", "end", *out.STRENGTH_STATES]
    runs = dict(sorted(fit.runs.items()))
    rows = pd.DataFrame(np.vstack([np.zeros((0, len(columns))), *runs.values()]), columns=columns)
    patients = np.repeat(np.array(list(runs), int), list(map(len, runs.values())))
    return rows.astype({"start": "int64", "end": "int64"}).assign(patient=patients)


def _allelic_sources(
    store: Store, snps: pd.DataFrame, toward_alt: np.ndarray, columns: np.ndarray
) -> list[AllelicSource]:
    chrom, rows = int(snps["chrom"].iloc[0]), snps["row"].to_numpy()

    def read(field: CallField, span: slice) -> np.ndarray:
        return store.allelic_data(field, chrom, rows[span], columns)

    fields = [field for field in ALLELIC_FIELDS if store.has(field, chrom)]
    return [AllelicSource(field, partial(read, field), toward_alt) for field in fields]


def _calls(store: Store, snps: pd.DataFrame, columns: np.ndarray) -> OnDemand:
    places = snps[["chrom", "row"]]
    return OnDemand(
        (len(snps), len(columns)), lambda rows: block_calls(store, places.iloc[rows], columns)
    )


def _fit(study: Study, chrom: int, everyone: pd.DataFrame, source: str) -> Parts:
    store, cohort = study.store, people_on(chrom, everyone)
    pairs = cohort.dropna(subset="tumor")
    snps = study.load(SNPS, ["chrom", "pos", "row", "flip"], chrom)
    sites = store.sites(chrom).loc[snps.index]
    is_ref = [sites["ref_allele"] == sites[allele] for allele in ("allele_a", "allele_b")]
    toward_alt = np.select(is_ref, [1, -1], 0)
    columns = [store.columns(pairs[tissue]) for tissue in ("normal", "tumor")]
    normals, tumors = scratch_copy(_calls(store, snps, columns[0])), _calls(store, snps, columns[1])
    sources = _allelic_sources(store, snps, toward_alt, np.concatenate(columns))
    phase = phase_of_pairs(study, source, snps, cohort, normals, tumors, sources)
    positions, kits = snps["pos"].to_numpy(), pairs["kit"].to_numpy()
    fit = fit_chromosome(normals, tumors, positions, phase, sources, kits)

    yield out.SNP_SUMS, _oriented(fit.snps.set_axis(snps.index), snps["flip"], toward_alt)
    is_fitted = everyone.dropna(subset="tumor").index.isin(pairs.index)
    yield from ((out.STORED_D, rows) for rows in _d_rows(fit.d, snps["flip"], is_fitted))
    by_patient = {
        out.FITTED_SEGMENTS: _segment_rows(fit.segments, sites, source),
        out.STRENGTH_RUNS: _run_rows(fit),
        out.FITTED_TUMORS: fit.tumors.reset_index(names="patient"),
    }
    for table, rows in by_patient.items():
        names = pairs["patient"].array.take(rows["patient"].to_numpy())
        yield table, rows.assign(patient=names, chrom=chrom)


def fit_imbalance(study: Study, source: str) -> Parts:
    """This shard's chromosomes. `source` is the config's `phase`."""
    cohort = study.load(COHORT)
    for chrom in study.own_chromosomes(SNPS):
        yield from _fit(study, chrom, cohort, source)
