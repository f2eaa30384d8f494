"""Mutual information between nearby variables, and the graph of the strongest pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtri

from pairgwas.core.compiled.fast_math import popcount
from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.threads import in_threads
from pairgwas.published.forest.variables import Variables, count_both, n_log_n

_PAIRS_PER_BLOCK, _MOST_CELLS, _COUNT_BITS = 1 << 19, 32 * 32, 21
_MOST_REMEMBERED = 2_000_000  # pairs; a sequenced chromosome has far more in LD
# A pair is its MI and a code: its first variable, its second, and a bit for whether G^2 passes.
_Pairs = tuple[np.ndarray, np.ndarray]
_FIRST, _SECOND = 32, (1 << 31) - 1


@dataclass(frozen=True)
class Edges:
    first: np.ndarray
    second: np.ndarray
    information: np.ndarray


@inlined
def _three_counts(bits: np.uint64, a: np.uint64, b: np.uint64, c: np.uint64) -> int:
    low = popcount(bits & a) + (popcount(bits & b) << _COUNT_BITS)
    return low + (popcount(bits & c) << 2 * _COUNT_BITS)


@inlined
def _count_cells(bitsets: np.ndarray, x: int, y: int, shape: tuple, cells: np.ndarray) -> None:
    """The people in each class of the variable whose rows begin at x, and of that at y."""
    if shape[0] != 3 or shape[1] != 3:
        for i in range(shape[0]):
            for j in range(shape[1]):
                cells[i * shape[1] + j] = count_both(bitsets[x + i], bitsets[y + j])
        return
    # Three counts share a word, so that all nine stay in registers.
    of_0 = of_1 = of_2 = 0
    x0, x1, x2 = np.uint64(x), np.uint64(x + 1), np.uint64(x + 2)
    y0, y1, y2 = np.uint64(y), np.uint64(y + 1), np.uint64(y + 2)
    for word in range(np.uint64(bitsets.shape[1])):
        a, b, c = bitsets[y0, word], bitsets[y1, word], bitsets[y2, word]
        of_0 += _three_counts(bitsets[x0, word], a, b, c)
        of_1 += _three_counts(bitsets[x1, word], a, b, c)
        of_2 += _three_counts(bitsets[x2, word], a, b, c)
    for j in range(3):
        shift, mask = _COUNT_BITS * j, (1 << _COUNT_BITS) - 1
        cells[j] = of_0 >> shift & mask
        cells[3 + j] = of_1 >> shift & mask
        cells[6 + j] = of_2 >> shift & mask


@inlined
def _from_cells(cells: np.ndarray, height: int, width: int, xlogx: np.ndarray) -> tuple:
    """MI in nats, G^2, and its degrees of freedom."""
    total, n, occupied_rows, occupied_columns = 0.0, 0, 0, 0
    for i in range(height):
        row = 0
        for j in range(width):
            cell = cells[np.uint64(i * width + j)]
            total += xlogx[np.uint64(cell)]
            row += cell
        total -= xlogx[np.uint64(row)]
        n += row
        occupied_rows += row > 0
    for j in range(width):
        column = 0
        for i in range(height):
            column += cells[np.uint64(i * width + j)]
        total -= xlogx[np.uint64(column)]
        occupied_columns += column > 0
    total = max(total + xlogx[n], 0.0)
    return total / max(n, 1), 2 * total, max(occupied_rows - 1, 0) * max(occupied_columns - 1, 0)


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
    """Pair each of `firsts` with the variables after it, up to its stop, if either is new.

    Fills `pairs` with those whose MI reaches the floor, and returns their number.
    """
    (xlogx, least_g_squared, floor), cells, n = limits, np.empty(_MOST_CELLS, np.int64), 0
    for x in firsts:
        for y in range(x + 1, stops[x]):
            if not (is_new[x] or is_new[y]):
                continue
            height, width = offsets[x + 1] - offsets[x], offsets[y + 1] - offsets[y]
            _count_cells(bitsets, offsets[x], offsets[y], (height, width), cells)
            if height == width == 3:  # known sizes unroll the loops
                mi, g_squared, freedom = _from_cells(cells, 3, 3, xlogx)
            else:
                mi, g_squared, freedom = _from_cells(cells, height, width, xlogx)
            if mi >= floor:
                passes = g_squared >= least_g_squared[freedom]
                pairs[0][n], pairs[1][n] = mi, x << _FIRST | y << 1 | passes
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
        self._least_g_squared = np.append(np.inf, chdtri(np.arange(1, _MOST_CELLS), edge_p))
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

        cuts, held = (
            np.flatnonzero(np.diff(np.cumsum(partners) // _PAIRS_PER_BLOCK)) + 1,
            self._n_pairs,
        )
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
