"""One sweep of the positional Burrows-Wheeler transform that phases as it goes (Durbin 2014).

Haplotypes are kept sorted by their alleles, read backward from the current site, so that those
which share the longest stretch lie side by side. At each site, a heterozygote's haplotypes take the
alleles that their neighbors vote for. Haplotypes 2i and 2i + 1 are person i's.

A neighbor's weight follows its distance in the order. Weighing by the length of the match makes
more switches: two people who were once phased alike by mistake then go on confirming each other.
"""

import numpy as np

from pairgwas.core.compiled.fast_math import equal_bytes, trailing_zeros
from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.io.store.packing import MISSING

FULL_VOTE = 127  # a unanimous vote, as an int8
_REACH, _ROUNDS = 8, 2
_WEIGHTS = np.array([0, 12, 10, 8, 6, 5, 4, 3, 2], np.int16)  # by distance
# A belief runs from -_CERTAIN for allele 0 to _CERTAIN for allele 1. Whole numbers are fast, and
# alike on every machine.
_CERTAIN = 64
_UNANIMOUS = 4 * _CERTAIN * int(_WEIGHTS.sum())
_SUPPORT_BITS = 5  # so a haplotype is certain once about a third of the weight agrees
_RUN, _EACH_BYTE = 128, np.uint64(0x0101010101010101)  # a run's count must fit a byte
_SIZES = (1 + np.arange(_UNANIMOUS + 1) * (FULL_VOTE - 1) // _UNANIMOUS).astype(np.int8)
_SIGNED_SIZES, _NOBODY = np.r_[-_SIZES[:0:-1], _SIZES], 255


@inlined
def _sum_neighbors(padded: np.ndarray, support: np.ndarray) -> None:
    """The weighted sum of the neighbors' beliefs, at each place in the order."""
    for place in range(len(support)):
        total = np.int16(0)
        for distance in range(1, _REACH + 1):
            before = padded[np.uint64(place + _REACH - distance)]
            after = padded[np.uint64(place + _REACH + distance)]
            total = np.int16(total + _WEIGHTS[distance] * (before + after))
        support[place] = total


@inlined
def _support_of_others(
    support: np.ndarray, beliefs: np.ndarray, first: int, second: int
) -> tuple[int, int]:
    """A person's two haplotypes, at these places, do not vote on each other."""
    distance = int(abs(np.int64(first) - np.int64(second)))
    if distance > _REACH:
        return support[first], support[second]
    weight = _WEIGHTS[np.uint64(distance)]
    return support[first] - weight * beliefs[second], support[second] - weight * beliefs[first]


@inlined
def _belief(support: int) -> int:
    return min(max(support >> _SUPPORT_BITS, -_CERTAIN), _CERTAIN)


@inlined
def _sort_by_allele(
    beliefs: np.ndarray, places: np.ndarray, moves: np.ndarray, ones: np.ndarray, words: np.ndarray
) -> None:
    """Durbin's algorithm 1, on each haplotype's place in the order.

    `ones` are the bytes of `words`. One product turns eight of them into their running sums.
    """
    n_zeros, n_ones = np.uint32(0), np.uint32(0)
    for place in range(len(beliefs)):
        ones[place] = beliefs[place] > 0
        n_zeros = np.uint32(n_zeros + (beliefs[place] <= 0))
    for start in range(0, len(beliefs), _RUN):
        so_far = np.uint64(0)
        for word in range(np.uint64(start // 8), np.uint64((start + _RUN) // 8)):
            words[word] = sums = (words[word] + so_far) * _EACH_BYTE
            so_far = sums >> np.uint64(56)
        for step in range(min(_RUN, len(beliefs) - start)):
            at = np.uint64(start + step)
            rank = np.uint32(n_ones + ones[at])
            as_one, as_zero = np.uint32(n_zeros + rank - 1), np.uint32(np.uint32(at) - rank)
            moves[at] = as_one if beliefs[at] > 0 else as_zero
        n_ones = np.uint32(n_ones + so_far)
    for haplotype in range(len(places)):
        places[haplotype] = moves[places[haplotype]]


@inlined
def _believe(
    site: np.ndarray,
    call: int,
    belief: int,
    places: np.ndarray,
    beliefs: np.ndarray,
    listed: np.ndarray,
) -> int:
    """Give this belief to all who have this call, and count them. `site` is padded to 64s.

    `listed` gets three numbers for each: the places of the two haplotypes, and the person.
    """
    n = 0
    for start in range(0, len(site), 64):
        bits = equal_bytes(site, start, call)
        while bits:
            person, at = start + trailing_zeros(bits), 3 * n
            first, second = places[np.uint64(2 * person)], places[np.uint64(2 * person + 1)]
            beliefs[first] = beliefs[second] = belief
            listed[np.uint64(at)], listed[np.uint64(at + 1)] = first, second
            listed[np.uint64(at + 2)] = person
            bits, n = bits & (bits - np.uint64(1)), n + 1
    return n


@inlined
def _haplotypes(listed: np.ndarray, i: int) -> tuple[int, int]:
    return listed[np.uint64(3 * i)], listed[np.uint64(3 * i + 1)]


def first_places(n_people: int) -> np.ndarray:
    return np.arange(2 * n_people, dtype=np.uint32)


@kernel
def sweep(
    calls: np.ndarray, flip: np.ndarray, snps: np.ndarray, places: np.ndarray, votes: np.ndarray
) -> None:
    """Visit `snps` in order, and fill the heterozygotes' (SNPs, people) int8 `votes`.

    A vote is above 0 if the first haplotype got allele 1 (B, or A where `flip`), and else below.
    Its size, from 1 to FULL_VOTE, is the neighbors' agreement. Missing calls are voted on too.
    `places` has each haplotype's place in the order, and carries it from one call to the next.
    """
    n, n_people = len(places), calls.shape[1]
    padded, support = np.zeros(n + 2 * _REACH, np.int16), np.empty(n, np.int16)
    beliefs = padded[_REACH : _REACH + n]
    site = np.full((n_people + 63) // 64 * 64, _NOBODY, np.uint8)
    uncalled, heterozygotes = np.empty(3 * n_people, np.uint32), np.empty(3 * n_people, np.uint32)
    tallies, leanings = np.empty(n_people, np.int16), np.empty(n_people, np.int16)
    moves, words = np.empty(n, np.uint32), np.zeros((n + _RUN) // 8, np.uint64)
    ones = words.view(np.uint8)
    for snp in snps:
        row, of_site = calls[snp], votes[snp]
        for person in range(n_people):
            site[person] = row[person]
        beliefs[:] = -_CERTAIN
        # The homozygotes' list is not needed, and is written over.
        _believe(site, 2 - 2 * flip[snp], _CERTAIN, places, beliefs, uncalled)
        n_uncalled = _believe(site, MISSING, 0, places, beliefs, uncalled)
        n_heterozygotes = _believe(site, 1, 0, places, beliefs, heterozygotes)
        for round_number in range(1, _ROUNDS + 1):
            _sum_neighbors(padded, support)
            for i in range(n_uncalled):
                first, second = _haplotypes(uncalled, i)
                for_first, for_second = _support_of_others(support, beliefs, first, second)
                beliefs[first], beliefs[second] = _belief(for_first), _belief(for_second)
            for i in range(n_heterozygotes):
                first, second = _haplotypes(heterozygotes, i)
                for_first, for_second = _support_of_others(support, beliefs, first, second)
                tallies[i] = for_first - for_second
            # Loops of their own, so that they run in vector lanes.
            if round_number < _ROUNDS:
                for i in range(n_heterozygotes):
                    leanings[i] = _belief(tallies[i] >> 1)
            else:
                for i in range(n_heterozygotes):
                    leanings[i] = 2 * (tallies[i] >= 0) - 1
            for i in range(n_heterozygotes):
                first, second = _haplotypes(heterozygotes, i)
                beliefs[first], beliefs[second] = leanings[i], -leanings[i]
        for i in range(n_heterozygotes):
            person = heterozygotes[np.uint64(3 * i + 2)]
            of_site[person] = _SIGNED_SIZES[np.uint64(tallies[i] + _UNANIMOUS)]
        _sort_by_allele(beliefs, places, moves, ones, words)
