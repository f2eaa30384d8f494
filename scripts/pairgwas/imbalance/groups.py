"""Divide the patients by their kind of data and their kit, and fit each group's emissions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pairgwas.core.memory.scratch import Rows
from pairgwas.imbalance.by_patient import ByPatient, gather
from pairgwas.imbalance.evidence.allele_shares import LEAST_GROUP, AlleleShares, fit_shares
from pairgwas.imbalance.evidence.allelic_data import AllelicData, AllelicSource, gather_allelic_data
from pairgwas.imbalance.evidence.hard_calls import HardCalls
from pairgwas.imbalance.evidence.normal_sites import fit_sites
from pairgwas.imbalance.hmm.heterozygotes import Evidence, Patients
from pairgwas.imbalance.phasing.phaser import Phase, is_b_commoner
from pairgwas.io.store.fields import CALLS, CallField
from pairgwas.io.store.packing import MISSING, as_calls

# Imputed calls show no imbalance, so allelic data at the few typed sites among them say more.
_LEAST_SHARE, _LEAST_SITES, _AMPLE_SHARE = 0.02, 20, 0.5
_ROUGH_PASSES = 2
# The two kinds of emissions. AlleleShares documents the members that they share.
Fitted = AlleleShares | HardCalls


@dataclass(frozen=True)
class Group:
    """Patients who share a fit. With allelic data, their normals are the negative control."""

    call_field: CallField
    patients: Patients
    tumors: Fitted
    normals: Fitted | None = None


def _by_kit(patients: Patients, kits: np.ndarray) -> Iterator[Patients]:
    """A kit of too few patients for a fit of its own goes with the largest."""
    if not patients:
        return
    _, kit, sizes = np.unique(kits[patients.numbers], return_inverse=True, return_counts=True)
    kit = np.where(sizes[kit] < LEAST_GROUP, sizes.argmax(), kit)
    for number in np.unique(kit):
        yield patients[kit == number]


def _tumor_calls(tumors: Rows, phase: Phase) -> ByPatient:
    return gather(phase, lambda rows: [as_calls(tumors[rows])], np.uint8)[0]


def _has_allelic_data(allelic: AllelicData, calls: ByPatient) -> np.ndarray:
    n_called = np.array([np.count_nonzero(of_tumor != MISSING) for of_tumor in calls])
    n_seen = np.array([np.count_nonzero(of_tumor) for of_tumor in allelic.tumors])
    enough = np.maximum(_LEAST_SHARE * n_called, _LEAST_SITES)
    return n_seen >= np.minimum(_AMPLE_SHARE * n_called, enough)


def rough_evidence(
    normals: Rows,
    tumors: Rows,
    positions: np.ndarray,
    phase: Phase,
    sources: Sequence[AllelicSource],
) -> Evidence:
    """Quickly fitted emissions for judging a phase, from the best data that most tumors have.

    The sites' biases must be fitted first, or they would pass for switch errors.
    """
    calls = _tumor_calls(tumors, phase)
    for source in sources:
        allelic = gather_allelic_data(source, normals, phase)
        if _has_allelic_data(allelic, calls).mean() >= 0.5:
            patients = Patients.linked(phase, positions)
            sites = fit_sites(allelic, patients)
            return AlleleShares.unfitted(allelic.tumors, sites).fitted(patients, _ROUGH_PASSES)
    return HardCalls.unfitted(normals, tumors, calls)


def fit_groups(
    normals: Rows,
    tumors: Rows,
    positions: np.ndarray,
    phase: Phase,
    sources: Sequence[AllelicSource],
    kits: np.ndarray,
) -> tuple[list[Group], np.ndarray]:
    """The tumors that use each source, and last those left to their calls.

    Also gives each normal's score and information for its share of tumor.
    """
    patients, calls = Patients.linked(phase, positions), _tumor_calls(tumors, phase)
    groups, tumor_in_normals = [], np.zeros((len(patients), 2))
    for source in sources:
        allelic = gather_allelic_data(source, normals, phase)
        uses = _has_allelic_data(allelic, calls)[patients.numbers]
        for of_kit in _by_kit(patients[uses], kits):
            of_tumors, control, measured = fit_shares(allelic, of_kit, positions)
            groups += [Group(source.call_field, *fitted, control) for fitted in of_tumors]
            tumor_in_normals[of_kit.numbers] = measured
        patients = patients[~uses]
    if patients:
        b_is_commoner = is_b_commoner(normals)
        unfitted = HardCalls.unfitted(normals, tumors, calls)
        groups += [
            Group(CALLS, of_kit, unfitted.fitted(of_kit, b_is_commoner))
            for of_kit in _by_kit(patients, kits)
        ]
    return groups, tumor_in_normals
