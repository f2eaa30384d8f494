"""Take phase from the input or another program, and estimate its switch error from the tumors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.memory.scratch import OnDemand, Rows, scratch_array
from pairgwas.imbalance.by_patient import ByPatient
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.groups import rough_evidence
from pairgwas.imbalance.hmm.heterozygotes import Evidence, Patients, log_likelihood
from pairgwas.imbalance.phasing.phaser import Phase, sureness_of
from pairgwas.io.store.packing import UNPHASED, row_blocks

_CANDIDATES = np.array([0.0005, 0.002, 0.005, 0.01, 0.02, 0.035, 0.06, 0.1, 0.16, 0.25, 0.35, 0.5])
_USUAL_SWITCH_CHANCE = 0.02
_PATIENTS_FOR_FIT = 200


@kernel
def _continues_set(first: np.ndarray, sets: np.ndarray, last_sets: np.ndarray) -> np.ndarray:
    """1 at the phased heterozygotes that are in the phase set of the one before."""
    continues = np.zeros(first.shape, np.uint8)
    for snp in range(len(first)):
        for person in range(first.shape[1]):
            is_phased, named = first[snp, person] != UNPHASED, sets[snp, person]
            continues[snp, person] = is_phased & (named == last_sets[person])
            last_sets[person] = named if is_phased else last_sets[person]
    return continues


def _with_chance(links: Phase, switch_chance: float) -> Phase:
    """`links` has a sureness of 1 within phase sets, and of 0 between them."""
    sureness = sureness_of(switch_chance)
    return Phase(
        links.first, OnDemand(links.first.shape, lambda rows: links.sureness[rows] * sureness)
    )


def _fit_switch_chance(links: Phase, positions: np.ndarray, evidence: Evidence) -> float:
    """The likeliest candidate. A weak prior decides where no tumor is imbalanced."""
    log_prior = -(np.log(_CANDIDATES / _USUAL_SWITCH_CHANCE) ** 2) / 2
    patients = Patients.linked(links, positions)
    continues = patients.sureness

    def fit(chance: float) -> float:
        sureness = ByPatient.zeros(continues.starts, np.dtype(np.uint8))
        for patient, its_links in enumerate(continues):
            sureness[patient] = its_links * sureness_of(chance)
        return log_likelihood(replace(patients, sureness=sureness), evidence)

    return _CANDIDATES[np.argmax(log_prior + list(map(fit, _CANDIDATES)))]


def _read_columns(
    read: Callable[[slice], np.ndarray], columns: np.ndarray, rows: slice
) -> np.ndarray:
    return read(rows).take(columns, axis=1)


def given_phase(
    normals: Rows,
    tumors: Rows,
    positions: np.ndarray,
    codes: Rows,
    sets: Rows | None = None,
    sources: Sequence[AllelicSource] = (),
) -> Phase:
    """From store.packing's phase `codes`. All but `positions` are (SNPs, patients).

    `sets` numbers the phase sets. Links within a set get one switch chance, and links between sets
    get 1/2. An unphased heterozygote is passed over.
    """
    n_snps, n_patients = shape = normals.shape
    sets = np.broadcast_to(np.int32(0), shape) if sets is None else sets
    if not shape == tumors.shape == codes.shape == sets.shape:
        raise ValueError("normals, tumors, codes and sets must have the same SNPs and people")
    if len(positions) != n_snps:
        raise ValueError("there must be a position for each SNP")
    first, continues = scratch_array(shape, np.uint8), scratch_array(shape, np.uint8)
    last_sets = np.full(n_patients, np.nan)
    for rows in row_blocks(shape):
        first[rows] = block = np.where(normals[rows] == 1, codes[rows], UNPHASED).astype(np.uint8)
        continues[rows] = _continues_set(block, sets[rows], last_sets)

    chosen = np.arange(0, n_patients, max(n_patients // _PATIENTS_FOR_FIT, 1))
    some_normals, some_tumors, *links = (
        OnDemand((n_snps, len(chosen)), partial(_read_columns, whole.__getitem__, chosen))
        for whole in (normals, tumors, first, continues)
    )
    columns = np.r_[chosen, n_patients + chosen]
    of_some = [replace(s, read=partial(_read_columns, s.read, columns)) for s in sources]
    usual = _with_chance(Phase(*links), _USUAL_SWITCH_CHANCE)
    evidence = rough_evidence(some_normals, some_tumors, positions, usual, of_some)
    switch_chance = _fit_switch_chance(Phase(*links), positions, evidence)
    return _with_chance(Phase(first, continues), switch_chance)
