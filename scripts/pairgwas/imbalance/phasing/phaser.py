"""Phase one chromosome from its calls alone, and say how sure each link is.

A link joins two successive heterozygotes of one person. Two sweeps, one from each end, vote on it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.memory.scratch import Rows, Scratch, scratch_array
from pairgwas.core.threads import in_threads, spans
from pairgwas.imbalance.phasing.sweep import FULL_VOTE, first_places, sweep
from pairgwas.io.store.packing import FIRST_HAS_A, FIRST_HAS_B, UNPHASED, as_calls, row_blocks

_SNPS_PER_WINDOW = 8192  # enough that a patient's part is worth a write to disk
# Sureness is the log odds against a switch, in these steps, so that it fits a byte.
_STEPS_PER_LOG_ODDS = 24
SWITCH_CHANCES = expit(-np.arange(256) / _STEPS_PER_LOG_ODDS)
# This curve follows the switches seen in a coalescent simulation at an array's density.
_AGREEMENT = np.linspace(0, 1, 2 * FULL_VOTE + 1)
_LOG_ODDS = 7 * _AGREEMENT + 3 * _AGREEMENT**3
_SURENESS_OF_VOTES = np.round(_STEPS_PER_LOG_ODDS * _LOG_ODDS).astype(np.uint8)


@dataclass(frozen=True)
class Phase:
    """Two (SNPs, people) uint8 arrays.

    first: FIRST_HAS_A or FIRST_HAS_B at a phased heterozygote, and UNPHASED everywhere else.
    sureness: of the link to the person's phased heterozygote before; an index of SWITCH_CHANCES.
    """

    first: Rows
    sureness: Rows

    @property
    def windows(self) -> list[slice]:
        return spans(len(self.first), _SNPS_PER_WINDOW)

    @cached_property
    def n_phased(self) -> tuple[np.ndarray, np.ndarray]:
        """The phased heterozygotes of each SNP, and of each (window, person)."""
        counts = (_count_phased(self.first[rows]) for rows in self.windows)
        by_snp, by_person = zip(*counts, strict=True)
        return np.concatenate(by_snp), np.array(by_person)


@kernel
def _count_phased(first: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    by_snp, by_person = np.zeros(len(first), np.int32), np.zeros(first.shape[1], np.int32)
    for snp in range(len(first)):
        site, n = first[snp], np.int32(0)
        for person in range(len(site)):
            by_person[person] += site[person] != UNPHASED
            n = np.int32(n + (site[person] != UNPHASED))
        by_snp[snp] = n
    return by_snp, by_person


def sureness_of(switch_chance: float) -> int:
    return int(np.abs(np.log(SWITCH_CHANCES / switch_chance)).argmin())


@kernel
def _excess_of_b(calls: np.ndarray) -> np.ndarray:
    excess = np.zeros(len(calls), np.int64)
    for snp in range(len(calls)):
        site, count = calls[snp], np.int32(0)
        for person in range(len(site)):
            count = np.int32(count + (site[person] == 2) - (site[person] == 0))
        for person in range(len(site)):
            if count:
                break
            count = np.int32((site[person] == 2) - (site[person] == 0))
        excess[snp] = count
    return excess


def is_b_commoner(calls: Rows) -> np.ndarray:
    """A tie goes to the first homozygote's allele, so that nothing depends on which is called B."""
    return np.concatenate(
        [_excess_of_b(as_calls(calls[rows])) > 0 for rows in row_blocks(calls.shape)]
    )


@kernel
def _join_sweeps(
    forward: np.ndarray, backward: np.ndarray, flip: np.ndarray, so_far: np.ndarray
) -> None:
    """Turn the two sweeps' votes into `first` and `sureness`, in place.

    Each sweep votes on a link when it reaches the link's far end. `so_far` has each person's last
    two votes, and whether the first haplotype then had allele 1.
    """
    last_forward, last_backward, has_one = so_far[0], so_far[1], so_far[2]
    for snp in range(len(forward)):
        aheads, behinds, is_flipped = forward[snp], backward[snp], np.int16(flip[snp])
        # Everyone is worked out and few are kept, so that the loop runs in vector lanes.
        for person in range(len(aheads)):
            ahead, behind = np.int16(np.int8(aheads[person])), np.int16(np.int8(behinds[person]))
            earlier, later = last_forward[person], last_backward[person]
            for_cis = np.int16(ahead * np.sign(earlier) + later * np.sign(behind))
            has_one[person] ^= for_cis < 0
            first = FIRST_HAS_B if has_one[person] != is_flipped else FIRST_HAS_A
            aheads[person], behinds[person] = first * (ahead != 0), abs(for_cis)
            last_forward[person] = ahead + earlier * (ahead == 0)
            last_backward[person] = behind + later * (ahead == 0)
        for person in range(len(behinds)):
            behinds[person] = _SURENESS_OF_VOTES[behinds[person]]


def phase(calls: Rows) -> Phase:
    """`calls` is (SNPs, people) uint8 copies of allele B, or MISSING, in the order of position."""
    blocks = row_blocks(calls.shape)
    flip = is_b_commoner(calls)

    def votes_along(direction: int) -> Scratch:
        votes, places = scratch_array(calls.shape, np.uint8), first_places(calls.shape[1])
        for rows in blocks[::direction]:
            block, found = as_calls(calls[rows]), votes[rows]
            snps = np.arange(len(block))[::direction].copy()
            sweep(block, flip[rows], snps, places, found.view(np.int8))
            votes[rows] = found
        return votes

    first, sureness = in_threads(votes_along, [1, -1])
    so_far = np.zeros((3, calls.shape[1]), np.int16)
    for rows in blocks:
        votes = first[rows], sureness[rows]
        _join_sweeps(*votes, flip[rows], so_far)
        first[rows], sureness[rows] = votes
    return Phase(first, sureness)
