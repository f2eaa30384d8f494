"""The forward-backward algorithm for one tumor, along its normal's heterozygotes.

In the transition from one heterozygote to the next, the state is either redrawn from the prior, or
keeps its strength and follows the haplotype. The emissions are given, as likelihoods.
"""

from typing import Any

import numpy as np

from pairgwas.core.compiled.fast_math import fast_log
from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.compiled.lanes import fused, lane, lane_sum, lane_total
from pairgwas.imbalance.hmm.sides import (
    MEANINGFUL,
    SHARES,
    Row,
    in_all_lanes,
    load_lanes,
    load_sides,
    look_ahead,
    store_sides,
)

_ONE, _FRESH_TOTAL, _MOST_TOTAL = np.float32(1), np.float32(1e14), np.float32(1e15)
_WHOLES = np.r_[2, MEANINGFUL[1:]].astype(np.float32)
# The weights of the states toward B and toward A, and their total in every lane.
Belief = tuple[Any, Any, Any]
# Each link's chance of a new state, of the same state, and of its mirror image.
Links = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def _links(redraws: np.ndarray, crossings: np.ndarray) -> Links:
    stays, crosses = np.empty_like(redraws), np.empty_like(redraws)
    for t in range(len(redraws)):
        keep = _ONE - redraws[t]
        stays[t], crosses[t] = keep * (_ONE - crossings[t]), keep * crossings[t]
    return redraws, stays, crosses


@inlined
def _across(belief: Belief, prior: Any, links: Links, t: Row) -> Belief:
    """The transition over one link, in either direction."""
    b, a, total = belief
    fresh = in_all_lanes(links[0][t]) * prior
    stay, cross = in_all_lanes(links[1][t]), in_all_lanes(links[2][t])
    kept_b, kept_a = fused(stay, b, cross * a), fused(stay, a, cross * b)
    return fused(fresh, total, kept_b), fused(fresh, total, kept_a), total


@inlined
def _seeing(belief: Belief, table: np.ndarray, row: Row) -> tuple[Belief, np.float32]:
    """With the factor by which it was rescaled. That is seldom done, since the next step waits."""
    of_b, of_a = load_sides(table, row)
    b, a = belief[0] * of_b, belief[1] * of_a
    total = lane_total(b + a)
    if _ONE < lane(total, 0) < _MOST_TOTAL:
        return (b, a, total), _ONE
    scale = in_all_lanes(_FRESH_TOTAL) / total
    return (b * scale, a * scale, total * scale), lane(scale, 0)


@inlined
def _join(
    belief: Belief, over_prior: Any, posteriors: np.ndarray, t: Row, is_first: bool | np.bool_
) -> None:
    """Of the two directions, the first to reach a heterozygote leaves its belief there."""
    b, a, _ = belief
    if not is_first:
        other_b, other_a = load_sides(posteriors, t)
        b, a = b * over_prior * other_b, a * over_prior * other_a  # both beliefs hold the prior
        scale = load_lanes(_WHOLES, 0) / lane_total(b + a)
        b, a = b * scale, a * scale
    store_sides(posteriors, t, b, a)


@kernel
def forward_backward(
    table: np.ndarray,
    rows: np.ndarray,
    fresh: np.ndarray,
    redraws: np.ndarray,
    crossings: np.ndarray,
    posteriors: np.ndarray,
) -> float:
    """Fill (heterozygotes, N_STATES) `posteriors`, and return the log-likelihood.

    Heterozygote t has the likelihoods in row rows[t] of `table`. On the link that leads to it,
    redraws[t] is the chance of a state drawn from the prior `fresh`, and crossings[t] the chance
    that B lies on the other haplotype than before.

    The transitions are reversible, so the way back takes the same steps. Both ways share one loop,
    where each runs while the other waits for its total.
    """
    n, log_scale, links = len(rows), 0.0, _links(redraws, crossings)
    prior = load_sides(fresh, 0)[0] * load_lanes(SHARES, 0)
    over_prior = load_lanes(_WHOLES, 0) / load_sides(fresh, 0)[0]
    forward = backward = prior, prior, in_all_lanes(_ONE)
    for step in range(n):
        t, u = np.uint64(step), np.uint64(n - 1 - step)
        look_ahead(table, rows, t, 1)
        look_ahead(table, rows, u, -1)
        forward, scale = _seeing(_across(forward, prior, links, t), table, rows[t])
        if scale != _ONE:
            log_scale += fast_log(float(scale))
        _join(forward, over_prior, posteriors, t, t <= u)
        _join(backward, over_prior, posteriors, u, t < u)
        backward = _across(_seeing(backward, table, rows[u])[0], prior, links, u)
    return fast_log(lane(forward[2], 0)) - log_scale


@kernel
def toward_b(posteriors: np.ndarray) -> np.ndarray:
    """The signed imbalance d: the posterior of imbalance toward B, less that toward A."""
    d = np.empty(len(posteriors))
    for t in range(len(posteriors)):
        b, a = load_sides(posteriors, t)
        d[t] = lane_sum((b - a) * load_lanes(MEANINGFUL, 0))
    return d


@kernel
def toward_b_by_neighbors(
    posteriors: np.ndarray, table: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The d that each heterozygote would have without its own data."""
    d, shares = np.empty(len(posteriors), np.float32), load_lanes(SHARES, 0)
    for t in range(len(posteriors)):
        look_ahead(table, rows, t, 1)
        (b, a), (of_b, of_a) = load_sides(posteriors, t), load_sides(table, rows[t])
        b, a = b * shares / of_b, a * shares / of_a
        d[t] = lane_sum(b - a) / lane_sum(b + a)
    return d
