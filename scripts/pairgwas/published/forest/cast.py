"""CAST (Ben-Dor, Shamir and Yakhini 1999) on a sparse graph: partition it into near-cliques."""

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.ranges import offsets_of
from pairgwas.published.forest.information import Edges

_FREE, _OPEN = -1, -2
_ROUNDS_PER_NEIGHBOR = 4


@kernel
def _cast(
    starts: np.ndarray,
    neighbors: np.ndarray,
    weights: np.ndarray,
    seeds: np.ndarray,
    positions: np.ndarray,
    delta: float,
    t: float,
) -> np.ndarray:
    n, cluster = len(positions), np.full(len(positions), _FREE)
    affinity, strength = np.zeros(n, np.int64), np.zeros(n)
    near, is_near = np.empty(n, np.int64), np.zeros(n, np.bool_)
    n_clusters = 0
    for seed in seeds:
        # A seed can be removed from its own cluster, and then needs another.
        while cluster[seed] == _FREE:
            near[0], is_near[seed] = seed, True
            n_near, size, moving, sign = 1, 0, seed, 1
            for _ in range(_ROUNDS_PER_NEIGHBOR * (starts[seed + 1] - starts[seed] + 4)):
                cluster[moving] = _OPEN if sign > 0 else _FREE
                size += sign
                for edge in range(starts[moving], starts[moving + 1]):
                    other = neighbors[edge]
                    if cluster[other] < 0:
                        affinity[other] += sign
                        strength[other] += sign * weights[edge]
                        if not is_near[other]:
                            near[n_near], is_near[other] = other, True
                            n_near += 1
                low, high, weakest = np.inf, -np.inf, -1
                for v in near[:n_near]:
                    if cluster[v] == _OPEN:
                        low, high = min(low, positions[v]), max(high, positions[v])
                        rank = (affinity[v], strength[v])
                        if weakest < 0 or rank < (affinity[weakest], strength[weakest]):
                            weakest = v
                best = -1
                for v in near[:n_near]:
                    if cluster[v] == _FREE and high - delta <= positions[v] <= low + delta:
                        rank = (affinity[v], strength[v])
                        if best < 0 or rank > (affinity[best], strength[best]):
                            best = v
                if best >= 0 and affinity[best] >= t * size:
                    moving, sign = best, 1
                elif affinity[weakest] + 1 < t * size:
                    moving, sign = weakest, -1
                else:
                    break
            for v in near[:n_near]:
                cluster[v] = n_clusters if cluster[v] == _OPEN else cluster[v]
                affinity[v], strength[v], is_near[v] = 0, 0.0, False
            n_clusters += 1
    return cluster


@kernel
def _by_variable(
    first: np.ndarray, second: np.ndarray, information: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each variable's neighbors and edges' weights, from its start on; and its total weight."""
    neighbors, weights = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    filled, totals = starts[:-1].copy(), np.zeros(len(starts) - 1)
    for way in range(2):
        for edge, weight in enumerate(information):
            one, other = (second[edge], first[edge]) if way else (first[edge], second[edge])
            neighbors[filled[one]], weights[filled[one]] = other, weight
            filled[one] += 1
            totals[one] += weight
    return neighbors, weights, totals


def cast_clusters(edges: Edges, positions: np.ndarray, delta: float, t: float) -> np.ndarray:
    """Each variable's cluster number. No two members are further apart than `delta`.

    Clusters open at the variable with most edges; ties everywhere go to the greater information.
    """
    degrees = sum(np.bincount(end, minlength=len(positions)) for end in (edges.first, edges.second))
    starts = offsets_of(np.asarray(degrees))
    neighbors, weights, totals = _by_variable(edges.first, edges.second, edges.information, starts)
    seeds = np.lexsort((-totals, -np.diff(starts)))
    return _cast(
        starts, neighbors, weights, seeds, np.array(positions, float), float(delta), float(t)
    )
