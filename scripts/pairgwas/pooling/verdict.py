"""A pool's summary and checks."""

import numpy as np

from pairgwas.pooling.pool import Pool
from pairgwas.report.checks import Check, check_calibration
from pairgwas.report.summary import Summary, paired_summary
from pairgwas.report.verdict import SPARSE
from pairgwas.report.words import counted, percent

_LEAST_SHARED, _MOST_LEFT_OUT = 0.05, 0.02


def summarize(pool: Pool) -> Summary:
    summary = paired_summary(pool.signals, pool.genes, int(pool.snps["n_informative"].median()))
    if sparse := [own.name for own in pool.studies if own.record["sparse_calls"]]:
        summary.cautions.append(f"In {', '.join(sparse)}: {SPARSE}")
    return summary


def _check_studies(pool: Pool) -> Check:
    doubts = [
        f"{study.name} ({check['name']})"
        for study in pool.studies
        for check in study.record["checks"]
        if check["status"] == "doubtful"
    ]
    if doubts:
        return Check("studies", "doubtful", f"These have a doubtful check: {', '.join(doubts)}.")
    return Check("studies", "good", "No study has a doubtful check of its own.")


def _check_alleles(pool: Pool) -> Check:
    shared, left_out = (pool.snps["n_studies"] > 1).mean(), pool.aligned.counts["left_out"]
    text = f"{percent(shared).capitalize()} of the SNPs were tested in two studies or more."
    if left_out.any():
        text += (
            f" For {counted(left_out.sum(), 'result')}, the alleles or the strand did not match."
        )
    sizes = np.array([len(own.snps) for own in pool.studies])
    is_doubtful = shared < _LEAST_SHARED or (left_out > _MOST_LEFT_OUT * sizes).any()
    return Check("alleles", "doubtful" if is_doubtful else "good", text)


def _check_overlap(pool: Pool) -> Check:
    if not pool.likenesses:
        return Check("overlap", "not run", "Too few shared SNPs to tell if studies share patients.")
    text = f"The studies' chance results correlate by {max(pool.likenesses):.2f} at most."
    return Check("overlap", "good", f"{text} So they share few patients, if any.")


def run_checks(pool: Pool) -> list[Check]:
    calibration = check_calibration(pool.snps, pool.signals)
    return [_check_studies(pool), _check_alleles(pool), _check_overlap(pool), calibration]
