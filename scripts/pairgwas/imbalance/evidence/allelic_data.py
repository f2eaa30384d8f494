"""Gather read depths or BAF at each patient's phased heterozygotes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pairgwas.core.compiled.jit import vector_kernel
from pairgwas.core.compiled.single_math import F
from pairgwas.core.memory.scratch import Rows
from pairgwas.imbalance.by_patient import ByPatient, gather
from pairgwas.imbalance.phasing.phaser import Phase
from pairgwas.io.store.fields import BAF, CallField

_MOST_STRAY_BAF = 0.35


@dataclass(frozen=True)
class AllelicSource:
    """`read` gives a run of SNPs as (SNPs, normals and then tumors, A or B) uint16.

    toward_alt: per SNP, 1 if B is ALT, -1 if it is REF, and 0 if that is not known.
    """

    call_field: CallField
    read: Callable[[slice], np.ndarray]
    toward_alt: np.ndarray


@dataclass(frozen=True)
class AllelicData:
    """normals, tumors: a uint32 for each heterozygote, of which `by_allele` gives A's and B's.

    stray: per SNP, the other allele's mean share in the homozygous normals, of the worse kind.
    """

    call_field: CallField
    toward_alt: np.ndarray
    normals: ByPatient
    tumors: ByPatient
    stray: np.ndarray


def by_allele(both: np.ndarray) -> np.ndarray:
    """(heterozygotes, A or B) uint16."""
    return both.view(np.uint16).reshape(-1, 2)


@vector_kernel
def _stray_shares(both: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Where the normal is homozygous: (sum of the other allele's shares or count, A or B, SNPs)."""
    sums = np.empty((2, 2, len(normals)))
    for snp in range(len(normals)):
        site, calls = both[snp].view(np.uint16), normals[snp]
        in_a = in_b = n_a = n_b = F(0)
        for patient in range(len(calls)):
            of_a, of_b = F(site[2 * patient]), F(site[2 * patient + 1])
            is_seen = of_a + of_b > 0
            is_a, is_b = F((calls[patient] == 0) & is_seen), F((calls[patient] == 2) & is_seen)
            scale = F(1) / (of_a + of_b if is_seen else F(1))
            in_a, in_b = in_a + is_a * of_b * scale, in_b + is_b * of_a * scale
            n_a, n_b = n_a + is_a, n_b + is_b
        sums[0, 0, snp], sums[0, 1, snp], sums[1, 0, snp], sums[1, 1, snp] = in_a, in_b, n_a, n_b
    return sums


def _as_words(allelic_data: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(allelic_data).view(np.uint32).reshape(allelic_data.shape[:2])


def _oriented(baf: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Converters differ in whose share BAF is. The homozygotes tell, or else it is not used."""
    tissues = map(_as_words, np.hsplit(baf, 2))
    total, n = np.sum([_stray_shares(tissue, normals) for tissue in tissues], axis=(0, 2))
    stray = total / np.maximum(n, 1)
    baf = np.where((stray > 0.5)[:, None, None], baf[..., ::-1], baf)
    baf[np.minimum(stray, 1 - stray) > _MOST_STRAY_BAF] = 0
    return baf


def gather_allelic_data(source: AllelicSource, normals: Rows, phase: Phase) -> AllelicData:
    stray = np.zeros(len(normals))

    def read(rows: slice) -> list[np.ndarray]:
        allelic_data, calls = source.read(rows), np.ascontiguousarray(normals[rows])
        if source.call_field is BAF:
            allelic_data = _oriented(allelic_data, calls)
        else:
            total, n = _stray_shares(_as_words(allelic_data), calls)
            stray[rows] = (total / (n + 2)).max(axis=0)  # one or two normals prove little
        return np.hsplit(_as_words(allelic_data), 2)

    of_normals, of_tumors = gather(phase, read, np.uint32, np.uint32)
    return AllelicData(source.call_field, source.toward_alt, of_normals, of_tumors, stray)
