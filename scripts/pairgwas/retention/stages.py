"""Scan each patient's calls and phase along the genome, and test each SNP."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.shards import consecutive_share
from pairgwas.base.threads import spans
from pairgwas.cohort.outputs import COHORT, SNPS
from pairgwas.model.calibration import tau_record
from pairgwas.retention import outputs as out
from pairgwas.retention.scan import encode, scan_patients
from pairgwas.retention.statistics import loh_frequency, retention_tests
from pairgwas.store.blocks import snp_blocks
from pairgwas.store.packing import unpack
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts
from pairgwas.tables.parquet import beside

_BYTES_PER_PASS = 256 << 20


def _chromosome_codes(
    study: Study, snps: pd.DataFrame, pairs: pd.DataFrame
) -> Iterator[np.ndarray]:
    """`pairs` is indexed by row of the cohort."""
    store, chrom = study.store, int(snps["chrom"].iloc[0])
    normals, tumors = store.columns(pairs["normal"]), store.columns(pairs["tumor"])
    if by_beagle := out.PHASED in study:
        snps = beside(snps, study.load(out.PHASED, ["phase"], chrom))
    named = None if by_beagle else store.phase_sets(chrom, normals)
    last_sets = np.zeros(len(pairs), np.int32)
    for block in snp_blocks(store, snps):
        rows = block["row"].to_numpy()
        if by_beagle:
            packed = np.frombuffer(bytearray().join(block["phase"]), np.uint8)
            phase = unpack(packed.reshape(len(block), -1), pairs.index.to_numpy())
        else:
            phase = store.phase(chrom, rows, normals)
        calls = store.calls(chrom, rows, normals), store.calls(chrom, rows, tumors)
        yield encode(*calls, phase, None if named is None else named[rows].toarray(), last_sets)


def scan_tumors(study: Study) -> Parts:
    """Find the haplotypes that this shard's tumors kept."""
    pairs, snps = (
        study.load(COHORT).dropna(subset="tumor"),
        study.load(SNPS, ["chrom", "pos", "row"]),
    )
    pairs = pairs.iloc[consecutive_share(np.ones(len(pairs), int), study.shard, study.n_shards)]

    def patient_codes() -> Iterator[np.ndarray]:
        for span in spans(len(pairs), max(_BYTES_PER_PASS // len(snps), 1)):
            chromosomes = (own for _, own in snps.groupby("chrom"))
            yield from np.hstack(
                [b for own in chromosomes for b in _chromosome_codes(study, own, pairs.iloc[span])]
            )

    scan = scan_patients(patient_codes(), snps["chrom"].to_numpy(), snps["pos"].to_numpy())
    names = pairs["patient"].array
    yield out.SUMS, pd.DataFrame(scan.sums, snps.index, out.SUM_COLUMNS)
    yield out.SHARD_RATES, scan.rates.assign(patient=names)
    yield (
        out.SHARD_SEGMENTS,
        scan.segments.assign(patient=names.take(scan.segments["patient"].to_numpy())),
    )


def score_retention(study: Study) -> Parts:
    """Test each SNP for an allele that tumors prefer to keep."""
    sums, rates = study.load(out.SUMS).groupby("site").sum(), study.load(out.SHARD_RATES)
    snps = beside(study.load(SNPS, ["chrom", "pos", "flip"]), sums)
    if not sums["phased"].any():
        raise InputError("config: phase: no heterozygous call of a kept normal is phased")
    tests, tau = retention_tests(sums.to_numpy(), snps["flip"].to_numpy())
    yield out.RETENTION, tests.set_axis(snps.index)
    yield out.RETENTION_CALIBRATION, tau_record(tau, tests["retention_p"].count())
    yield out.LOH_FREQUENCY, loh_frequency(snps, snps["lost"].to_numpy(), len(rates))
    yield out.LOH_SEGMENTS, study.load(out.SHARD_SEGMENTS)
    yield out.LOH_RATES, rates
