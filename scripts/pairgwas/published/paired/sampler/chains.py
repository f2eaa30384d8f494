"""The steps of the Markov chains, with the chains side by side in vector lanes.

Plain Gibbs sticks, since G, H and R lock each other. So each SNP carries one (R, A, M) for H = 0
and one for H = 1 (Carlin and Chib 1995): the one in use takes a Metropolis-Hastings step, and the
other is drawn afresh. Given both, G and all H are drawn as one block, with b integrated out.

Arrays over steps hold all the chains' first step, then their second, and end in LANES of padding.
"""

import math
from typing import Any

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.compiled.lanes import fused, if_less, lane_access, lane_shuffle
from pairgwas.core.compiled.random_streams import random_shorts

LANES = 4
# What is drawn beforehand for each SNP and step: a proposal under each H, and two uniform numbers.
LOG_R, WEIGHT, UNIFORMS, N_ROWS = 0, 2, 4, 6
_SNPS_PER_RESCALING = 16
# The two walks lie side by side in one vector.
ALONE, TOGETHER, _BOTH = 0, 1, 2 * LANES
_get, _put, _splat = lane_access(_BOTH, stride=_BOTH)
_alone, _together = lane_shuffle(*range(LANES)), lane_shuffle(*range(LANES, _BOTH))
_repeated = lane_shuffle(*range(_BOTH))
# With fewer chains than lanes, these spill into the next step: harmless, since steps go in order.
_read, _write, _ = lane_access(LANES, stride=1)


@kernel
def fill_uniforms(key: np.uint64, out: np.ndarray) -> None:
    """With 16 bits, a chance is off by under 1e-5, and the chains' own error is near 1e-2."""
    shorts = random_shorts(key, len(out))
    for i in range(len(out)):
        out[i] = (shorts[i] + 0.5) * 2.0**-16


@inlined
def _twice(values: np.ndarray, at: int) -> Any:
    """One step's draws, which serve both walks."""
    chains = _read(values, at)
    return _repeated(chains, chains)


@kernel
def _odds_from_logs(odds: np.ndarray, logs: np.ndarray, is_first: bool, is_last: bool) -> None:
    """Move a product that could overflow into a sum of logs, and back after its last factor."""
    for lane in range(LANES, _BOTH):
        logs[lane] = (0.0 if is_first else logs[lane]) + math.log(odds[lane])
        odds[lane] = math.exp(min(logs[lane], 700.0)) if is_last else 1.0


@kernel
def _priors_of_h(in_set: np.ndarray, hierarchy: tuple[float, float, float]) -> np.ndarray:
    """(SNPs, G, lanes). Alone, a SNP has the prior that summing G out leaves, whatever G is."""
    prior_g, h0, h1 = hierarchy
    priors = np.full((len(in_set), 2, _BOTH), prior_g * h1 + (1 - prior_g) * h0)
    for j in range(len(in_set)):
        for lane in range(LANES, _BOTH if in_set[j] else LANES):
            priors[j, 0, lane], priors[j, 1, lane] = h0, h1
    return priors


@kernel
def run_chains(
    in_set: np.ndarray,
    drawn: np.ndarray,
    uniform_g: np.ndarray,
    hierarchy: tuple[float, float, float],
    settings: tuple[int, int, int, int],
    traces: np.ndarray,
    posterior_h: np.ndarray,
) -> float:
    """Walk the first SNPs of (SNPs, N_ROWS, steps) `drawn`: alone, and those `in_set` together.

    Fills their (SNPs, ALONE or TOGETHER) traces of log R and P(H = 1), and returns P(G = 1).
    Probabilities are Rao-Blackwellized: means of the conditional ones.
    """
    n_chains, n_draws, burn_in, thin = settings
    size, length, priors = len(in_set), drawn.shape[2], _priors_of_h(in_set, hierarchy)
    one, never = _splat(1.0), _splat(-1.0)
    # Each step writes the other half of `state`. Updated in place, it would be compiled into
    # masked stores, which are slow on AMD processors.
    state, now, after = np.empty((2, size, UNIFORMS, _BOTH)), 0, size * UNIFORMS
    given_g, sums = np.empty((size, 2, _BOTH)), np.zeros((size + 1, _BOTH))
    product, logs = np.empty(_BOTH), np.empty(_BOTH)
    for j in range(size):
        for row in range(UNIFORMS):
            _put(state, j * UNIFORMS + row, _twice(drawn, (j * N_ROWS + row) * length))
    kept, until_kept = 0, burn_in
    for step in range(n_chains, length - LANES, n_chains):
        odds = _splat(hierarchy[0] / (1 - hierarchy[0]))
        for j in range(size):
            at = now + j * UNIFORMS + WEIGHT
            w0, w1 = _get(state, at), _get(state, at + 1)
            h0, h1 = _get(priors, 2 * j), _get(priors, 2 * j + 1)
            total0, total1 = fused(h0, w1, (one - h0) * w0), fused(h1, w1, (one - h1) * w0)
            inverse = one / (total0 * total1)
            _put(given_g, 2 * j, h0 * w1 * total1 * inverse)
            _put(given_g, 2 * j + 1, h1 * w1 * total0 * inverse)
            odds = odds * (total1 * total1 * inverse)
            if size > _SNPS_PER_RESCALING and (size - 1 - j) % _SNPS_PER_RESCALING == 0:
                _put(product, 0, odds)
                _odds_from_logs(product, logs, j < _SNPS_PER_RESCALING, j == size - 1)
                odds = _get(product, 0)
        chance_g, u_g = odds / (one + odds), _twice(uniform_g, step)
        for j in range(size):
            old, new = now + j * UNIFORMS, after + j * UNIFORMS
            proposed = j * N_ROWS * length + step
            given0, given1 = _get(given_g, 2 * j), _get(given_g, 2 * j + 1)
            chance_h = if_less(u_g, chance_g, given1, given0)
            u_h = _twice(drawn, proposed + UNIFORMS * length)
            u_accept = _twice(drawn, proposed + (UNIFORMS + 1) * length)
            for h in range(2):
                r, w = _get(state, old + LOG_R + h), _get(state, old + WEIGHT + h)
                new_r = _twice(drawn, proposed + (LOG_R + h) * length)
                new_w = _twice(drawn, proposed + (WEIGHT + h) * length)
                # A proposal must beat a bar if this H is in use, and is otherwise just taken.
                bars = (u_accept * w, never) if h else (never, u_accept * w)
                bar = if_less(u_h, chance_h, bars[0], bars[1])
                _put(state, new + LOG_R + h, if_less(bar, new_w, new_r, r))
                _put(state, new + WEIGHT + h, if_less(bar, new_w, new_w, w))
            if until_kept == 0:
                r0, r1 = _get(state, new + LOG_R), _get(state, new + LOG_R + 1)
                r = if_less(u_h, chance_h, r1, r0)
                _write(traces, (2 * j + ALONE) * traces.shape[2] + kept, _alone(r, r))
                _write(traces, (2 * j + TOGETHER) * traces.shape[2] + kept, _together(r, r))
                _put(sums, j, _get(sums, j) + fused(chance_g, given1 - given0, given0))
        if until_kept == 0:
            _put(sums, size, _get(sums, size) + chance_g)
            kept, until_kept = kept + n_chains, thin
        now, after, until_kept = after, now, until_kept - 1
    for j in range(size + 1):
        for walk in (ALONE, TOGETHER):
            posterior_h[j, walk] = 0
            for chain in range(n_chains):
                posterior_h[j, walk] += sums[j, walk * LANES + chain] / (n_chains * n_draws)
    return posterior_h[size, TOGETHER]
