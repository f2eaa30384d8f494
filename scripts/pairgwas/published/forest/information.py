"""Mutual information between nearby variables, and the graph of the strongest pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pairgwas.core.compiled.fast_math import popcount
from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.threads import in_threads
from pairgwas.published.forest.variables import Variables, n_log_n

_PAIRS_PER_BLOCK, _MOST_CLASSES, _WORDS_AT_ONCE = 1 << 19, 32, 4
_MOST_REMEMBERED = 2_000_000  # pairs; a sequenced chromosome has far more in LD
# A pair is its MI and a code: its first variable, its second, and a bit for whether G^2 passes.
_Pairs = tuple[np.ndarray, np.ndarray]
_FIRST, _SECOND = 32, (1 << 31) - 1


@dataclass(frozen=True)
class Edges:
    first: np.ndarray
    second: np.ndarray
    information: np.ndarray


@kernel
def _word_by_word(
    bitsets: np.ndarray, offsets: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (words, rows) of the `chosen` variables' bitsets, and where each one's rows begin."""
    starts = np.zeros(len(chosen) + 1, np.int64)
    for i, variable in enumerate(chosen):
        starts[i + 1] = starts[i] + offsets[variable + 1] - offsets[variable]
    words = np.empty((bitsets.shape[1], starts[-1]), np.uint64)
    for i, variable in enumerate(chosen):
        for row in range(starts[i + 1] - starts[i]):
            for word in range(len(words)):
                words[word, starts[i] + row] = bitsets[offsets[variable] + row, word]
    return words, starts


@inlined
def _count_shared(
    bits: np.ndarray, words: np.ndarray, first: np.uint64, n: np.uint64, counts: np.ndarray
) -> None:
    """The people whom `bits` shares with each of `n` rows of `words`, in vector lanes."""
    for row in range(n):
        counts[row] = 0
    whole = len(bits) // _WORDS_AT_ONCE * _WORDS_AT_ONCE
    for word in range(0, whole, _WORDS_AT_ONCE):
        mine = bits[word], bits[word + 1], bits[word + 2], bits[word + 3]
        for row in range(n):
            shared = 0
            for i in range(_WORDS_AT_ONCE):
                shared += popcount(mine[i] & words[np.uint64(word + i), first + row])
            counts[row] += shared
    for word in range(np.uint64(whole), np.uint64(len(bits))):
        last = bits[word]
        for row in range(n):
            counts[row] += popcount(last & words[word, first + row])


@inlined
def _from_cells(cells: np.ndarray, at: int, height: int, width: int, xlogx: np.ndarray) -> tuple:
    """Of the table that begins at column `at`: half its G^2, its people, and degrees of freedom."""
    total, n, occupied_rows, occupied_columns = 0.0, 0, 0, 0
    for i in range(height):
        row = 0
        for j in range(width):
            cell = cells[np.uint64(i), np.uint64(at + j)]
            total += xlogx[np.uint64(cell)]
            row += cell
        total -= xlogx[np.uint64(row)]
        n += row
        occupied_rows += row > 0
    for j in range(width):
        column = 0
        for i in range(height):
            column += cells[np.uint64(i), np.uint64(at + j)]
        total -= xlogx[np.uint64(column)]
        occupied_columns += column > 0
    freedom = max(occupied_rows - 1, 0) * max(occupied_columns - 1, 0)
    return max(total + xlogx[np.uint64(n)], 0.0), max(n, 1), freedom


@kernel
def _measure_pairs(
    bitsets: np.ndarray,
    offsets: np.ndarray,
    firsts: np.ndarray,
    stops: np.ndarray,
    is_new: np.ndarray,
    limits: tuple[np.ndarray, np.ndarray, float],
    pairs: _Pairs,
) -> int:
    """Pair each of a run of `firsts` with the variables after it, up to its stop, if either is new.

    Fills `pairs` with those whose MI reaches the floor, and returns their number.
    """
    (xlogx, least_g_squared, floor), n = limits, 0
    near = np.arange(firsts[0], stops[firsts[-1]])
    new = near[is_new[near]]
    of_new, of_old = _word_by_word(bitsets, offsets, near), _word_by_word(bitsets, offsets, new)
    cells = np.empty((_MOST_CLASSES, of_new[1][-1]), np.int64)
    for x in firsts:
        partners, (words, starts) = (near, of_new) if is_new[x] else (new, of_old)
        low, high = np.searchsorted(partners, x + 1), np.searchsorted(partners, stops[x])
        height = offsets[x + 1] - offsets[x]
        rows = np.uint64(starts[low]), np.uint64(starts[high] - starts[low])
        for i in range(height):
            _count_shared(bitsets[offsets[x] + i], words, *rows, cells[i])
        for y in range(np.uint64(low), np.uint64(high)):
            at, width = starts[y] - starts[low], starts[y + np.uint64(1)] - starts[y]
            if height == width == 3:  # known sizes unroll the loops
                total, people, freedom = _from_cells(cells, at, 3, 3, xlogx)
            else:
                total, people, freedom = _from_cells(cells, at, height, width, xlogx)
            mi = total / people
            if mi >= floor:
                passes = 2 * total >= least_g_squared[freedom]
                pairs[0][n], pairs[1][n] = mi, x << _FIRST | partners[y] << 1 | passes
                n += 1
    return n


def _reaching(pairs: _Pairs, floor: float) -> _Pairs:
    reaches = pairs[0] >= floor
    return pairs if reaches.all() else (pairs[0].compress(reaches), pairs[1].compress(reaches))


@kernel
def _renumbered(pairs: _Pairs, places: np.ndarray) -> _Pairs:
    """In place. A pair goes if either of its variables has no place."""
    (mi, codes), n = pairs, 0
    for i, code in enumerate(codes):
        x, y = places[code >> _FIRST], places[code >> 1 & _SECOND]
        mi[n], codes[n] = mi[i], x << _FIRST | y << 1 | code & 1
        n += min(x, y) >= 0
    return mi[:n].copy(), codes[:n].copy()


class PairGraph:
    """The edges of one layer after another. A pair that has been measured is not measured again.

    An edge is a pair within `delta` whose MI reaches its quantile, and whose G^2 has p <= `edge_p`.
    Without the second rule, independent SNPs would be clustered. A pair too weak to meet it can
    only lower the quantile, so it is forgotten.
    """

    def __init__(self, delta: float, quantile: float, edge_p: float) -> None:
        self._delta, self._quantile = delta, quantile
        self._least_g_squared = np.append(np.inf, chdtri(np.arange(1, _MOST_CLASSES**2), edge_p))
        # All pairs that reach the floor, among the variables of these names.
        self._parts: list[_Pairs] = []
        self._floor, self._names = 0.0, np.empty(0, np.int64)

    def _carry_over(self, names: np.ndarray) -> np.ndarray:
        """Renumber the pairs that are left, and say which variables are new."""
        places, is_new = pd.Index(names).get_indexer(self._names), np.ones(len(names), bool)
        self._parts = [_renumbered(pairs, places) for pairs in self._parts]
        is_new[places[places >= 0]], self._names = False, names
        return is_new

    @property
    def _n_pairs(self) -> int:
        return sum(len(mi) for mi, _ in self._parts)

    def _floor_of(self, n: int) -> float:
        """The MI that the `n` strongest pairs reach."""
        if self._n_pairs < n:
            return self._floor
        mi = np.concatenate([mi for mi, _ in self._parts])
        mi.partition(-n)
        return mi[-n]

    def _forget_weak(self) -> None:
        for i, pairs in enumerate(self._parts):
            self._parts[i] = _reaching(pairs, self._floor)

    def _measure(
        self, variables: Variables, stops: np.ndarray, is_new: np.ndarray, most: int
    ) -> None:
        numbers, xlogx = np.arange(len(stops)), n_log_n(variables.n_people)
        partners = stops - numbers - 1

        def measure(firsts: np.ndarray) -> _Pairs:
            pairs = np.empty(partners[firsts].sum()), np.empty(partners[firsts].sum(), np.int64)
            chosen = firsts, stops, is_new, (xlogx, self._least_g_squared, self._floor), pairs
            n = _measure_pairs(variables.bitsets, variables.offsets, *chosen)
            return pairs[0][:n].copy(), pairs[1][:n].copy()

        cuts = np.flatnonzero(np.diff(np.cumsum(partners) // _PAIRS_PER_BLOCK)) + 1
        held = self._n_pairs
        for pairs in in_threads(measure, np.split(numbers, cuts)):
            self._parts.append(pairs)
            if (held := held + len(pairs[0])) > 2 * most:
                self._floor = self._floor_of(most)
                self._forget_weak()
                held = self._n_pairs
        self._forget_weak()

    def edges(self, variables: Variables, positions: np.ndarray, names: np.ndarray) -> Edges:
        """`positions` is sorted. Variables that have the same `names` keep their order."""
        stops = np.searchsorted(positions, positions + self._delta, "right")
        wanted = int((1 - self._quantile) * (stops - np.arange(len(stops)) - 1).sum()) + 1
        most, is_new = max(wanted, _MOST_REMEMBERED), self._carry_over(names)
        too_weak = 0.999 * self._least_g_squared[1] / (2 * variables.n_people)
        self._floor = max(self._floor, too_weak)
        self._measure(variables, stops, is_new, most)
        if self._n_pairs < wanted and self._floor > too_weak:  # too much was forgotten
            self._parts, self._floor = [], too_weak
            self._measure(variables, stops, np.ones_like(is_new), most)
        floor = self._floor_of(wanted)
        chosen = [(mi >= floor) & (codes & 1 == 1) for mi, codes in self._parts]
        mi, codes = (
            np.concatenate(list(map(np.compress, chosen, column)))
            for column in zip(*self._parts, strict=True)
        )
        if (codes[1:] < codes[:-1]).any():
            mi = mi[np.argsort(codes, kind="stable")]
            codes.sort(kind="stable")
        return Edges((codes >> _FIRST).astype(np.int32), codes.astype(np.int32) >> 1, mi)
