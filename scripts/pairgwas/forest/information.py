"""Mutual information between nearby variables, and the graph of the strongest pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from pairgwas.base.jit import kernel
from pairgwas.base.ranges import runs
from pairgwas.base.threads import in_threads
from pairgwas.forest.variables import Variables, count_both, n_log_n

_PAIRS_PER_BLOCK = 1 << 17


@dataclass(frozen=True)
class Edges:
    first: np.ndarray
    second: np.ndarray
    information: np.ndarray


@kernel
def _measure_pairs(
    planes: np.ndarray,
    offsets: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    xlogx: np.ndarray,
    information: np.ndarray,
    g_squared: np.ndarray,
    freedom: np.ndarray,
) -> None:
    columns = np.empty(256, np.int64)
    for pair in range(len(first)):
        x, y = first[pair], second[pair]
        width = offsets[y + 1] - offsets[y]
        for j in range(width):
            columns[j] = 0
        total, n, occupied_rows, occupied_columns = 0.0, 0, 0, 0
        for i in range(offsets[x], offsets[x + 1]):
            row = 0
            for j in range(width):
                cell = count_both(planes[np.uint64(i)], planes[np.uint64(offsets[y] + j)])
                total += xlogx[np.uint64(cell)]
                row += cell
                columns[j] += cell
            total -= xlogx[np.uint64(row)]
            n += row
            occupied_rows += row > 0
        for j in range(width):
            total -= xlogx[np.uint64(columns[j])]
            occupied_columns += columns[j] > 0
        total = max(total + xlogx[n], 0.0)
        information[pair], g_squared[pair] = total / max(n, 1), 2 * total
        freedom[pair] = max(occupied_rows - 1, 0) * max(occupied_columns - 1, 0)


def mutual_information(
    variables: Variables, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pair, over the people who have both values: MI in nats, G^2, and its freedom."""
    information, g_squared = np.empty((2, len(first)))
    freedom = np.empty(len(first), np.int64)
    outputs = (information, g_squared, freedom)
    xlogx = n_log_n(variables.n_people)
    _measure_pairs(variables.planes, variables.offsets, first, second, xlogx, *outputs)
    return outputs


def strongest_pairs(
    variables: Variables, positions: np.ndarray, delta: float, quantile: float, edge_p: float
) -> Edges:
    """The pairs within `delta` whose MI reaches its quantile, and whose G^2 has p <= `edge_p`.

    Without the second rule, independent SNPs would be clustered. `positions` is sorted.
    """
    after = np.arange(1, len(positions) + 1)
    partners = np.searchsorted(positions, positions + delta, "right") - after
    wanted = int((1 - quantile) * partners.sum()) + 1
    floors = chdtri(np.arange(1, variables.n_classes.max() ** 2), edge_p)
    floors = np.concatenate([[np.inf], floors])
    kind = np.dtype([("first", "i4"), ("second", "i4"), ("mi", "f8"), ("passes", "?")])
    # Only pairs that can still be among the strongest are held, so memory stays small.
    cutoff = 0.0

    def measure(own: np.ndarray) -> np.ndarray:
        first, second = np.repeat(own, partners[own]), runs(after[own], partners[own])
        information, g_squared, freedom = mutual_information(variables, first, second)
        held = np.flatnonzero(information >= cutoff)
        passes = g_squared[held] >= floors[freedom[held]]
        return np.rec.fromarrays([first[held], second[held], information[held], passes], kind)

    def strongest(parts: list[np.ndarray]) -> tuple[np.ndarray, float]:
        pairs = np.concatenate(parts)
        least = np.partition(pairs["mi"], -wanted)[-wanted] if len(pairs) >= wanted else 0.0
        return pairs[pairs["mi"] >= least], least

    cuts = np.flatnonzero(np.diff(np.cumsum(partners) // _PAIRS_PER_BLOCK)) + 1
    parts: list[np.ndarray] = []
    for part in in_threads(measure, np.split(after - 1, cuts)):
        parts.append(part)
        if sum(map(len, parts)) > 2 * wanted + _PAIRS_PER_BLOCK:
            held, cutoff = strongest(parts)
            parts = [held]
    pairs, _ = strongest(parts)
    pairs = pairs[pairs["passes"]]
    return Edges(pairs["first"].astype(np.int64), pairs["second"].astype(np.int64), pairs["mi"])
