"""Run the HMM on every patient for d, and again without the SNPs whose data prove false."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.memory.scratch import Rows, scratch_copy
from pairgwas.imbalance.artifacts.local_bias import Groups, compare_with_flanks
from pairgwas.imbalance.artifacts.lone_snps import lone_snps
from pairgwas.imbalance.by_patient import side_by_side
from pairgwas.imbalance.fitted import D_SCALE, INFORMATIVE
from pairgwas.imbalance.groups import Fitted
from pairgwas.imbalance.hmm.forward_backward import toward_b, toward_b_by_neighbors
from pairgwas.imbalance.hmm.heterozygotes import (
    Patients,
    by_batch,
    posteriors_and_likelihoods,
)
from pairgwas.imbalance.segments import strength_runs
from pairgwas.io.store.packing import FIRST_HAS_B

_ROUNDS = 3  # a long bias can have further leads beyond the first one's neighborhood
D, D_SQUARED, D_FOURTH, N_INFORMATIVE, _BY_NEIGHBORS, _BY_NEIGHBORS_SQUARED = _SUMS = range(6)
SEGMENT_COLUMNS = ["patient", "first", "last", "anchor", "favors_b", "favored_haplotype"]
SEGMENT_COLUMNS += ["n_heterozygous", "strength", "minor_share"]


@dataclass(frozen=True)
class Posteriors:
    """sums: (_SUMS, SNPs). d: (SNPs, patients) int8, toward B and times D_SCALE.

    segments: as SEGMENT_COLUMNS, where first, last and anchor are rows of the chromosome.
    runs: by patient, as segments.strength_runs gives them; not for those with calls alone.
    The SNPs that are `biased` or `lone` had their data left out.
    """

    sums: np.ndarray
    d: Rows
    segments: list[tuple]
    runs: dict[int, np.ndarray]
    biased: np.ndarray
    lone: np.ndarray
    checked_by_flanks: np.ndarray


@inlined
def add_patient(sums: np.ndarray, d: float) -> None:
    """The four sums on which every test of d rests."""
    sums[D] += d
    sums[D_SQUARED] += d**2
    sums[D_FOURTH] += d**4
    sums[N_INFORMATIVE] += abs(d) > INFORMATIVE


def named_sums(sums: np.ndarray) -> dict[str, np.ndarray]:
    of_d = {"sum_d": sums[D], "sum_d_squared": sums[D_SQUARED], "sum_d_fourth": sums[D_FOURTH]}
    return of_d | {"n_informative": sums[N_INFORMATIVE].astype(np.int64)}


@kernel
def _add(d: np.ndarray, by_neighbors: np.ndarray, snps: np.ndarray, sums: np.ndarray) -> None:
    for t, snp in enumerate(snps):
        add_patient(sums[snp], d[t])
        sums[snp, _BY_NEIGHBORS] += by_neighbors[t]
        sums[snp, _BY_NEIGHBORS_SQUARED] += by_neighbors[t] ** 2


@kernel
def _keep(d: np.ndarray, snps: np.ndarray, column: int, of_batch: np.ndarray) -> None:
    for t, snp in enumerate(snps):
        if abs(d[t]) * D_SCALE > 0.5:  # most are 0, and a write would miss the cache
            of_batch[snp, column] = np.rint(d[t] * D_SCALE)


def _run_all(
    groups: Groups,
    all_shape: tuple[int, ...],
    positions: np.ndarray,
    biased: np.ndarray,
    lone: np.ndarray,
    finds_segments: bool,
) -> Posteriors:
    shape, runs = (len(biased), len(_SUMS)), {}

    def run_batch(
        evidence: Fitted, in_part: Fitted, batch: Patients
    ) -> tuple[np.ndarray, list[tuple], tuple[np.ndarray, Rows]]:
        sums, all_d = np.zeros(shape, np.float32), np.zeros((shape[0], len(batch)), np.int8)
        segments = []
        for column, (hets, posteriors, seen) in enumerate(
            posteriors_and_likelihoods(batch, in_part)
        ):
            d = toward_b(posteriors)
            by_neighbors = toward_b_by_neighbors(posteriors, seen.table, seen.rows)
            _add(d, by_neighbors, hets.snps, sums)
            _keep(d, hets.snps, column, all_d)
            if not finds_segments:
                continue
            first = batch.first[hets.patient]
            for start, stop, *described in evidence.segments(hets, posteriors):
                # The side is surest where a SNP's data and its neighbors agree on it. Many
                # are all but certain, and their last digits are not to choose among them.
                anchor = start + int(np.round(d[start:stop] * by_neighbors[start:stop], 3).argmax())
                rows = hets.snps[[start, stop - 1, anchor]].tolist()
                side = d[anchor] > 0, 1 if (first[anchor] == FIRST_HAS_B) == (d[anchor] > 0) else 2
                segments.append((hets.patient, *rows, *side, stop - start, *described))
            if evidence.has_logit_strengths:
                runs[hets.patient] = strength_runs(posteriors, hets.snps, positions)
        return sums, segments, (batch.numbers, scratch_copy(all_d))

    sums, segments, columns = np.zeros(shape), [], []
    for patients, evidence in groups:
        run = partial(run_batch, evidence, evidence.hiding(biased | lone))
        for batch_sums, batch_segments, batch_d in by_batch(run, patients):
            sums += batch_sums
            segments += batch_segments
            columns.append(batch_d)
    return Posteriors(
        sums.T.copy(), side_by_side(columns, all_shape), segments, runs, biased, lone, biased
    )


def guarded_posteriors(
    groups: Groups, normals: Rows, positions: np.ndarray, biased: np.ndarray, finds_segments: bool
) -> Posteriors:
    """Strong SNPs are tested against their partners in LD and against their flanks.

    `biased` marks the SNPs that are known to be so.
    """
    run_all = partial(_run_all, groups, normals.shape, positions, finds_segments=finds_segments)
    found = run_all(biased, np.zeros_like(biased))
    for _ in range(_ROUNDS):
        total, squares = found.sums[[D, D_SQUARED]]
        lone = lone_snps(found.sums[[D, D_SQUARED]], found.sums[_BY_NEIGHBORS:], normals, positions)
        z = ((found.sums[N_INFORMATIVE] > 0) & ~lone) * total / np.sqrt(squares + 1e-12)
        flanks = compare_with_flanks(groups, z, found.d, positions, found.biased | found.lone)
        if not (flanks.is_biased | lone).any():
            break
        found = run_all(found.biased | flanks.is_biased, found.lone | lone)
    return replace(found, checked_by_flanks=flanks.is_checked | found.biased)
