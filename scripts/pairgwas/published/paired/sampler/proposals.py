"""Metropolis-Hastings proposals for one SNP's R, A and M under one value of H.

Proposals do not depend on the chain's state, so a whole run's are drawn and weighed at once, in
vector lanes. They follow the grid's approximation, but a weight is the true posterior density over
the proposal's, so a poor approximation slows the chain and does not bias it.

This is done in single precision. A weight is then off by about 4e-7 for each patient, at random,
which is far under the chains' own error even for the largest cohort.
"""

import math
from typing import Any

import numpy as np

from pairgwas.core.compiled.fast_math import fast_exp
from pairgwas.core.compiled.jit import inlined, kernel, vector_kernel
from pairgwas.core.compiled.lanes import fused, lane, lane_access, lane_shuffle
from pairgwas.core.compiled.random_streams import random_shorts
from pairgwas.core.compiled.single_math import F, exp, log, rough_log
from pairgwas.published.paired.grid import BEND_A, BEND_M, LOG_DENSITY, LOGIT_A, LOGIT_M
from pairgwas.published.paired.likelihood import Risk, Statistics

_DENSITY, _CENTER_A, _CENTER_M, _LOG_R, _UNIFORM_A, _UNIFORM_M = SCRATCH = range(6)
_COLUMNS = 4  # the first four of those are a node's
_load, _, _splat = lane_access(_COLUMNS, stride=_COLUMNS, kind="float32")
_, _store, _ = lane_access(_COLUMNS, stride=1, kind="float32")
# These turn four draws' columns into four rows.
_low, _high = lane_shuffle(0, 4, 1, 5), lane_shuffle(2, 6, 3, 7)
_front, _back = lane_shuffle(0, 1, 4, 5), lane_shuffle(2, 3, 6, 7)
SCRATCH_ROWS = len(SCRATCH)
_LEAST_SLOTS, _LEAST_LOG_SCALE = 1024, -500.0
_PARTS = np.arange(256, dtype=F) / 256
_U = np.uint32

# A logit is drawn as center + shift + left * log(u) - right * log(1 - u) + middle * u.
Spread = tuple[float, float, float, float]


@kernel
def _spread(variance: float, logit: float) -> Spread:
    """Match the logit of a Beta variable, whose tail is long on the side of the rarer outcome."""
    sd, p = math.sqrt(variance), 1 / (1 + math.exp(-logit))
    long = math.sqrt(variance * (0.33 + 0.3 * sd + 0.65 * variance))
    short = 0.57 * sd / (1 + 0.75 * sd)
    # The logs alone give a logistic variable. With many counts, the tails should be nearer normal.
    middle = 1.75 * short / (1 + sd)
    long, short = long - 0.15 * middle, short - 0.15 * middle
    left, right = (1 - p) * long + p * short, p * long + (1 - p) * short
    mean = (2 * p - 1) * (variance / 2 + variance**2 / 12)
    return mean + left - right - middle / 2, left, right, middle


@kernel
def _lay_slots(
    grid: np.ndarray, first: int, step: float
) -> tuple[np.ndarray, np.ndarray, tuple[Spread, Spread]]:
    """A power of two of slots, each naming a node by its share of the posterior; and the nodes.

    A node has the proposal's density, the centers of a and m, and log R; then their rises to the
    next. Slots count in 256ths of a node.
    One empty node pads each end. Every real node gets a slot, which thickens the tails.
    """
    n_nodes, n_slots, mass = len(grid), _LEAST_SLOTS, 0.0
    while n_slots < 2 * n_nodes:
        n_slots *= 2
    for node in range(n_nodes):
        mass += fast_exp(grid[node, LOG_DENSITY])
    nodes, slots = np.zeros((n_nodes + 2, 2 * _COLUMNS), F), np.empty(n_slots, _U)
    filled, so_far, variance_a, variance_m, mean_a, mean_m = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for i in range(n_nodes + 2):
        node = min(max(i - 1, 0), n_nodes - 1)
        nodes[i, _CENTER_A], nodes[i, _CENTER_M] = grid[node, LOGIT_A], grid[node, LOGIT_M]
        nodes[i, _LOG_R] = (first + i - 1) * step
        if 0 < i <= n_nodes:
            share = fast_exp(grid[node, LOG_DENSITY]) / mass
            so_far += share
            stop = min(i + round(so_far * (n_slots - n_nodes)), n_slots)
            slots[filled:stop], nodes[i, _DENSITY] = i << 8, (stop - filled) / (n_slots * step)
            filled = stop
            variance_a += share / grid[node, BEND_A]
            variance_m += share / grid[node, BEND_M]
            mean_a += share * grid[node, LOGIT_A]
            mean_m += share * grid[node, LOGIT_M]
    for i in range(n_nodes + 1):
        for column in range(_COLUMNS):
            nodes[i, _COLUMNS + column] = nodes[i + 1, column] - nodes[i, column]
    return slots, nodes, (_spread(variance_a, mean_a), _spread(variance_m, mean_m))


@inlined
def _drawn(words: np.ndarray, draw: int, slots: np.ndarray, nodes: np.ndarray) -> Any:
    """A draw picks a node, and moves from it by the difference of two uniform numbers."""
    word = words[np.uint64(draw)]
    place = _U(slots[word & np.uint64(len(slots) - 1)] + (word >> 24) - np.uint8(word >> 16))
    node, part = 2 * (place >> 8), _splat(_PARTS[np.uint8(place)])
    return fused(part, _load(nodes, node + 1), _load(nodes, node))


@inlined
def _spread_over_rows(columns: Any, scratch: np.ndarray, draw: int) -> None:
    for row in range(_COLUMNS):
        scratch[row, draw] = lane(columns, row)


@vector_kernel
def place_proposals(
    grid: np.ndarray,
    first: int,
    step: float,
    key: np.uint64,
    n_chains: int,
    log_r: np.ndarray,
    scratch: np.ndarray,
) -> tuple[Spread, Spread]:
    """Draw log R from the grid, interpolated linearly, and fill the rows of `scratch`.

    Each chain's first draw is its start, and these are spread from one tail to the other.
    """
    slots, nodes, spreads = _lay_slots(grid, first, step)
    bits = random_shorts(key, 4 * len(log_r))
    of_r, of_logits = bits.view(_U), bits[2 * len(log_r) :]
    for draw in range(0, len(log_r) - _COLUMNS + 1, _COLUMNS):
        a, b = _drawn(of_r, draw, slots, nodes), _drawn(of_r, draw + 1, slots, nodes)
        c, d = _drawn(of_r, draw + 2, slots, nodes), _drawn(of_r, draw + 3, slots, nodes)
        low, high = (_low(a, b), _low(c, d)), (_high(a, b), _high(c, d))
        by_row = _front(*low), _back(*low), _front(*high), _back(*high)
        for row in range(_COLUMNS):
            _store(scratch, row * scratch.shape[1] + draw, by_row[row])
    for draw in range(len(log_r) // _COLUMNS * _COLUMNS, len(log_r)):
        _spread_over_rows(_drawn(of_r, draw, slots, nodes), scratch, draw)
    for chain in range(n_chains):
        slot = int((0.02 + 0.96 * chain / (n_chains - 1)) * len(slots))
        _spread_over_rows(_load(nodes, 2 * (slots[slot] >> 8)), scratch, chain)
    single = scratch[_LOG_R]
    for draw in range(len(log_r)):
        log_r[draw] = single[draw]
    for which in range(2):
        uniform, shorts = scratch[_UNIFORM_A + which], of_logits[which * len(log_r) :]
        for draw in range(len(log_r)):
            uniform[draw] = (F(shorts[draw]) + F(0.5)) * F(2.0**-16)
    return spreads


@vector_kernel
def weigh_proposals(
    s: Statistics,
    gamma: np.ndarray,
    mirrored: bool,
    risk: Risk,
    log_constant: float,
    log_scale: float,
    spreads: tuple[Spread, Spread],
    scratch: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Finish each draw's a and m, and weigh it. `s` includes the Beta priors' shapes.

    `log_constant` brings the weights near 1, and they are then scaled. Several short loops, since
    one long one would run out of vector registers.
    """
    a1, alleles, m1, changes = F(s[0]), F(s[0] + s[1]), F(s[2]), F(s[2] + s[3])
    h, t1, t2, n, one, two = F(s[4]), F(s[5]), F(s[6]), F(s[7]), F(1), F(2)
    shape, rate, constant, draws = F(gamma[0]), F(gamma[1]), F(log_constant), len(weights)
    proposed, log_r = scratch[_DENSITY], scratch[_LOG_R]
    a, m = scratch[_CENTER_A], scratch[_CENTER_M]
    for which in range(2):
        logits, uniform = scratch[_CENTER_A + which], scratch[_UNIFORM_A + which]
        shift, of_left, of_right = F(spreads[which][0]), F(spreads[which][1]), F(spreads[which][2])
        of_middle = F(spreads[which][3])
        for i in range(draws):
            # Any rising curve makes a valid proposal, as long as its own slope gives the density.
            left, left_slope = rough_log(uniform[i])
            right, right_slope = rough_log(one - uniform[i])
            logits[i] += shift + of_left * left - of_right * right + of_middle * uniform[i]
            proposed[i] /= of_left * left_slope + of_right * right_slope + of_middle
    freq, change = scratch[_UNIFORM_A], scratch[_UNIFORM_M]
    for i in range(draws):
        freq[i] = exp(a[i])
        change[i] = exp(m[i])
    for i in range(draws):
        value = a1 * a[i] - alleles * log(one + freq[i])
        a[i] = value + m1 * m[i] - changes * log(one + change[i])
        freq[i] /= one + freq[i]
        change[i] /= one + change[i]
    if h > 0:
        for i in range(draws):
            a[i] += h * log(one - two * change[i] * (one - change[i]))
    root, (c0, c1, c2) = m, (F(risk[0]), F(risk[1]), F(risk[2]))
    for i in range(draws):
        root[i] = exp(log_r[i] * F(0.5))
    for i in range(draws):
        w2 = root[i] * root[i]
        w1 = c0 + c1 * w2 + c2 * root[i]
        p = freq[i] + change[i] - two * freq[i] * change[i]
        z = (one - p) * (one - p) + two * p * (one - p) * w1 + p * p * w2
        a[i] += t1 * log(w1) + t2 * log_r[i] - n * log(z) + constant
        root[i] = w2
    density, big_r = freq, root
    for i in range(draws):
        density[i] = exp(a[i] + shape * log_r[i] - rate * big_r[i])
    if mirrored:
        for i in range(draws):
            density[i] += exp(a[i] - shape * log_r[i] - rate / big_r[i])
    scale = math.exp(max(log_scale, _LEAST_LOG_SCALE) + (log_constant - constant))
    for i in range(draws):
        weights[i] = scale * np.float64(density[i] / proposed[i])
