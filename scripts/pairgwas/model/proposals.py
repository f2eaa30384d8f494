"""Metropolis-Hastings proposals for one SNP's R, A and M under one value of H.

Proposals do not depend on the chain's state, so a whole run's are drawn and weighed at once, in
vector lanes. They follow the grid's approximation, but a weight is the true posterior density over
the proposal's, so a poor approximation slows the chain and does not bias it.
"""

import math

import numpy as np

from pairgwas.base.fast_math import fast_exp, fast_log, rough_log
from pairgwas.base.jit import kernel, vector_kernel
from pairgwas.base.random_streams import random_bits
from pairgwas.model.chains import fill_uniforms
from pairgwas.model.grid import BEND_A, BEND_M, CENTER, LOG_DENSITY, LOGIT_A, LOGIT_M
from pairgwas.model.likelihood import Risk, Statistics

SCRATCH_ROWS = 5
_SLOTS = 1024
_LOW_16, _LOW_32 = np.uint64(0xFFFF), np.uint64(0xFFFFFFFF)

# A logit is drawn as center + shift + left * log(u) - right * log(1 - u): shift, left, right.
Spread = tuple[float, float, float]


@kernel
def _spread(variance: float, logit: float) -> Spread:
    """Match the logit of a Beta variable, whose tail is long on the side of the rarer outcome."""
    sd, p = math.sqrt(variance), 1 / (1 + math.exp(-logit))
    long = math.sqrt(variance * (0.33 + 0.3 * sd + 0.65 * variance))
    short = 0.57 * sd / (1 + 0.75 * sd)
    left, right = (1 - p) * long + p * short, p * long + (1 - p) * short
    return (2 * p - 1) * (variance / 2 + variance**2 / 12) + left - right, left, right


@vector_kernel
def place_proposals(
    grid: np.ndarray,
    first: int,
    last: int,
    step: float,
    key: np.uint64,
    n_chains: int,
    log_r: np.ndarray,
    scratch: np.ndarray,
) -> tuple[Spread, Spread]:
    """Draw log R from the grid, interpolated linearly.

    Fills `scratch` with each draw's density, its centers for a and m, and two uniform numbers.
    Each chain's first draw is its start, and these are spread from one tail to the other.
    """
    n_nodes = last - first + 1
    mass = 0.0
    for node in range(first, last + 1):
        mass += fast_exp(grid[node, LOG_DENSITY])
    # One empty node pads each end. Every real node gets a slot, which thickens the tails.
    nodes = np.zeros((n_nodes + 2, 3))
    slots = np.empty(_SLOTS + n_nodes, np.uint16)
    n_slots, variance_a, variance_m, mean_a, mean_m = 0, 0.0, 0.0, 0.0, 0.0
    for i in range(n_nodes + 2):
        node = min(max(first + i - 1, first), last)
        nodes[i, 1], nodes[i, 2] = grid[node, LOGIT_A], grid[node, LOGIT_M]
        if 0 < i <= n_nodes:
            share = fast_exp(grid[node, LOG_DENSITY]) / mass
            taken = 1 + int(share * (_SLOTS - 1))
            slots[n_slots : n_slots + taken] = i
            nodes[i, 0] = taken
            n_slots += taken
            variance_a += share / grid[node, BEND_A]
            variance_m += share / grid[node, BEND_M]
            mean_a += share * nodes[i, 1]
            mean_m += share * nodes[i, 2]

    density, center_a, center_m = scratch[0], scratch[1], scratch[2]
    for node in range(n_nodes + 2):
        nodes[node, 0] /= n_slots * step
    # Each draw picks a node, and moves from it by the difference of two uniform numbers.
    places = scratch[3].view(np.uint64)
    for draw in range(len(log_r)):
        bits = random_bits(key, draw)
        slot = (bits >> np.uint64(32)) * np.uint64(np.uint32(n_slots)) >> np.uint64(32)
        jitter = _LOW_16 + (bits & _LOW_16) - (bits >> np.uint64(16) & _LOW_16)
        places[draw] = slot << np.uint64(32) | jitter
    for chain in range(n_chains):
        start = np.uint64((0.02 + 0.96 * chain / (n_chains - 1)) * n_slots)
        places[chain] = start << np.uint64(32) | _LOW_16
    for draw in range(len(log_r)):
        slot, jitter = places[draw] >> np.uint64(32), places[draw] & _LOW_32
        place = (np.uint64(slots[slot]) << np.uint64(16)) + jitter - _LOW_16
        below, part = place >> np.uint64(16), np.int32(place & _LOW_16) / 65536
        above = below + np.uint64(1)
        log_r[draw] = (np.int32(below) + part + (first - 1 - CENTER)) * step
        density[draw] = nodes[below, 0] + part * (nodes[above, 0] - nodes[below, 0])
        center_a[draw] = nodes[below, 1] + part * (nodes[above, 1] - nodes[below, 1])
        center_m[draw] = nodes[below, 2] + part * (nodes[above, 2] - nodes[below, 2])
    fill_uniforms(random_bits(key, -2), scratch[3], scratch[4])
    return _spread(variance_a, mean_a), _spread(variance_m, mean_m)


@vector_kernel
def weigh_proposals(
    s: Statistics,
    gamma: np.ndarray,
    mirrored: bool,
    risk: Risk,
    log_constant: float,
    spreads: tuple[Spread, Spread],
    log_r: np.ndarray,
    scratch: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Finish each draw's a and m, and weigh it. `s` includes the Beta priors' shapes.

    Several short loops, since one long one would run out of vector registers.
    """
    a1, a0, m1, m0, h, t1, t2, n = s
    shape, rate = gamma[0], gamma[1]
    rarity, a, m = scratch[0], scratch[1], scratch[2]
    for i in range(len(log_r)):
        rarity[i] = 1 / rarity[i]
    for which in range(2):
        logits, uniform, spread = scratch[1 + which], scratch[3 + which], spreads[which]
        for i in range(len(log_r)):
            # Any rising curve makes a valid proposal, as long as its own slope gives the density.
            left, left_slope = rough_log(uniform[i])
            right, right_slope = rough_log(1 - uniform[i])
            logits[i] += spread[0] + spread[1] * left - spread[2] * right
            rarity[i] *= spread[1] * left_slope + spread[2] * right_slope
    freq, change = scratch[3], scratch[4]
    for i in range(len(log_r)):
        freq[i] = fast_exp(a[i])
        change[i] = fast_exp(m[i])
    for i in range(len(log_r)):
        value = a1 * a[i] - (a1 + a0) * fast_log(1 + freq[i])
        a[i] = value + m1 * m[i] - (m1 + m0) * fast_log(1 + change[i])
        freq[i] /= 1 + freq[i]
        change[i] /= 1 + change[i]
    if h > 0:
        for i in range(len(log_r)):
            a[i] += h * fast_log(1 - 2 * change[i] * (1 - change[i]))
    root = scratch[2]
    for i in range(len(log_r)):
        root[i] = fast_exp(log_r[i] / 2)
    for i in range(len(log_r)):
        w2 = root[i] * root[i]
        w1 = risk[0] + risk[1] * w2 + risk[2] * root[i]
        p = freq[i] + change[i] - 2 * freq[i] * change[i]
        z = (1 - p) * (1 - p) + 2 * p * (1 - p) * w1 + p * p * w2
        a[i] += t1 * fast_log(w1) + t2 * log_r[i] - n * fast_log(z) + log_constant
    for i in range(len(log_r)):
        weights[i] = fast_exp(a[i] + shape * log_r[i] - rate * root[i] ** 2) * rarity[i]
    if mirrored:
        for i in range(len(log_r)):
            weights[i] += fast_exp(a[i] - shape * log_r[i] - rate / root[i] ** 2) * rarity[i]
