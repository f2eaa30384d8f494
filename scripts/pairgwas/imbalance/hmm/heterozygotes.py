"""Each patient's phased heterozygotes with the HMM's transitions, and passes over patients."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import iadd
from typing import Protocol, TypeVar

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.single_math import F
from pairgwas.core.threads import in_threads, spans
from pairgwas.imbalance.by_patient import ByPatient, gather
from pairgwas.imbalance.hmm.forward_backward import forward_backward
from pairgwas.imbalance.hmm.states import N_STATES, REDRAWS_PER_BASE, SWITCHES_PER_BASE
from pairgwas.imbalance.phasing.phaser import SWITCH_CHANCES, Phase

_PATIENTS_PER_BATCH = 128
_SWITCH_CHANCES = SWITCH_CHANCES.astype(F)


@dataclass(frozen=True)
class Heterozygotes:
    """One patient's phased heterozygotes, as rows of the chromosome.

    `redraws` and `crossings` are the transitions into each, as forward_backward takes them.
    """

    patient: int
    snps: np.ndarray
    redraws: np.ndarray
    crossings: np.ndarray

    @property
    def switch_chance(self) -> float:
        """The mean over the links."""
        return float(np.minimum(self.crossings, 1 - self.crossings).sum() / max(len(self.snps), 1))


@dataclass(frozen=True)
class Likelihoods:
    """Each heterozygote's row in a float32 table of states. They lie between 1e-5 and about 1."""

    table: np.ndarray
    rows: np.ndarray


Result = TypeVar("Result")
Seen_co = TypeVar("Seen_co", bound=Likelihoods, covariant=True)


class Evidence(Protocol[Seen_co]):
    """The HMM's emissions and prior, for whichever kind of data the tumors have."""

    @property
    def prior(self) -> np.ndarray:
        """The chance of each state, as states.state_prior gives it."""

    def likelihoods(self, hets: Heterozygotes, room: np.ndarray) -> Seen_co:
        """`room` is (heterozygotes, states), for those who have no table ready."""


@kernel
def _transitions(
    snps: np.ndarray, first: np.ndarray, sureness: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    redraws, crossings, before = np.empty(len(snps), F), np.empty(len(snps), F), 0
    for t, snp in enumerate(snps):
        redraws[t], crossings[t] = positions[snp] - before, _SWITCH_CHANCES[sureness[t]]
        before = positions[snp]
    # A loop of its own, so that it runs in vector lanes.
    gaps, chances, firsts = redraws[1:], crossings[1:], first[1:]
    for t in range(len(gaps)):
        gap = gaps[t] if gaps[t] > 1 else F(1)
        redrawn, switched = gap * F(REDRAWS_PER_BASE), gap * F(SWITCHES_PER_BASE)
        chance = (chances[t] + switched) / (F(1) + F(2) * switched)
        gaps[t] = redrawn / (F(1) + redrawn)
        chances[t] = chance if firsts[t] == first[t] else F(1) - chance
    redraws[:1], crossings[:1] = 1, 0
    return redraws, crossings


@dataclass(frozen=True)
class Patients:
    """Some patients of a chromosome. Iterating reads their Heterozygotes, and indexing picks some.

    `snps`, `first` and `sureness` are of all patients; the last two are as in Phase.
    """

    numbers: np.ndarray
    snps: ByPatient
    first: ByPatient
    sureness: ByPatient
    positions: np.ndarray

    @classmethod
    def linked(cls, phase: Phase, positions: np.ndarray) -> "Patients":
        n_snps, n_patients = phase.first.shape
        snps = np.broadcast_to(np.arange(n_snps, dtype=np.uint32)[:, None], phase.first.shape)

        def read(rows: slice) -> tuple[np.ndarray, ...]:
            return snps[rows], phase.first[rows], phase.sureness[rows]

        at, first, sureness = gather(phase, read, np.uint32, np.uint8, np.uint8)
        return cls(np.arange(n_patients), at, first, sureness, np.array(positions, np.int64))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: slice | np.ndarray) -> "Patients":
        return replace(self, numbers=self.numbers[chosen])

    def __iter__(self) -> Iterator[Heterozygotes]:
        for patient in self.numbers.tolist():
            snps, phase = self.snps[patient], (self.first[patient], self.sureness[patient])
            yield Heterozygotes(patient, snps, *_transitions(snps, *phase, self.positions))

    @property
    def n_phased(self) -> np.ndarray:
        return np.diff(self.snps.starts)[self.numbers]

    def heterozygotes_by_snp(self) -> np.ndarray:
        counts = np.zeros(len(self.positions), np.int32)
        for patient in self.numbers:
            counts[self.snps[patient]] += 1
        return counts


def by_batch(work: Callable[[Patients], Result], patients: Patients) -> Iterator[Result]:
    """The batches are fixed and come in order, so sums over them are alike for any threads."""
    batches = spans(len(patients), _PATIENTS_PER_BATCH)
    return in_threads(work, (patients[batch] for batch in batches))


def summed_by_batch(work: Callable[[Patients], np.ndarray], patients: Patients) -> np.ndarray:
    return reduce(iadd, by_batch(work, patients))


def _run_hmm(
    patients: Patients, evidence: Evidence[Seen_co]
) -> Iterator[tuple[Heterozygotes, np.ndarray, Seen_co, float]]:
    # Fresh memory for each patient would cost about as much as the HMM itself.
    room = np.empty((2, patients.n_phased.max(), N_STATES), np.float32)
    for hets in patients:
        seen, posteriors = evidence.likelihoods(hets, room[0, : len(hets.snps)]), room[1]
        transitions = evidence.prior, hets.redraws, hets.crossings
        fit = forward_backward(seen.table, seen.rows, *transitions, posteriors)
        yield hets, posteriors[: len(hets.snps)], seen, fit


def posteriors_and_likelihoods(
    patients: Patients, evidence: Evidence[Seen_co]
) -> Iterator[tuple[Heterozygotes, np.ndarray, Seen_co]]:
    """Each patient's (heterozygotes, states) posteriors, which the next patient's overwrite."""
    for hets, posteriors, likelihoods, _ in _run_hmm(patients, evidence):
        yield hets, posteriors, likelihoods


def log_likelihood(patients: Patients, evidence: Evidence) -> float:
    def of_batch(batch: Patients) -> float:
        return sum(fit for *_, fit in _run_hmm(batch, evidence))

    return sum(by_batch(of_batch, patients))
