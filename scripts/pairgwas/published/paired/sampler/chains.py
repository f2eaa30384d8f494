"""The steps of the Markov chains, with the chains side by side in vector lanes.

Plain Gibbs sticks, since G, H and R lock each other. So each SNP carries one (R, A, M) for H = 0
and one for H = 1 (Carlin and Chib 1995): the one in use takes a Metropolis-Hastings step, and the
other is drawn afresh. Given both, G and all H are drawn as one block, with b integrated out.

Arrays over steps hold all the chains' first step, then their second, and end in LANES of padding.
"""

import math

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.compiled.lanes import if_less, lane_access
from pairgwas.core.compiled.random_streams import random_shorts

LANES = 4
# What is drawn beforehand for each SNP and step: a proposal under each H, and two uniform numbers.
LOG_R, WEIGHT, UNIFORMS, N_ROWS = 0, 2, 4, 6
_SNPS_PER_RESCALING = 16
_get, _put, _splat = lane_access(LANES, stride=LANES)
# With fewer chains than lanes, these spill into the next step: harmless, since steps go in order.
_read, _write, _ = lane_access(LANES, stride=1)


@kernel
def fill_uniforms(key: np.uint64, out: np.ndarray) -> None:
    """With 16 bits, a chance is off by under 1e-5, and the chains' own error is near 1e-2."""
    shorts = random_shorts(key, len(out))
    for i in range(len(out)):
        out[i] = (shorts[i] + 0.5) * 2.0**-16


@kernel
def _odds_from_logs(odds: np.ndarray, logs: np.ndarray, is_first: bool, is_last: bool) -> None:
    """Move a product that could overflow into a sum of logs, and back after its last factor."""
    for lane in range(LANES):
        logs[lane] = (0.0 if is_first else logs[lane]) + math.log(odds[lane])
        odds[lane] = math.exp(min(logs[lane], 700.0)) if is_last else 1.0


@kernel
def run_chains(
    members: np.ndarray,
    drawn: np.ndarray,
    uniform_g: np.ndarray,
    hierarchy: tuple[float, float, float],
    settings: tuple[int, int, int, int],
    trace: np.ndarray,
    posterior_h: np.ndarray,
) -> float:
    """Walk the `members` of (SNPs, N_ROWS, steps) `drawn`; fill their traces of log R and P(H = 1).

    Returns P(G = 1). Probabilities are Rao-Blackwellized: means of the conditional ones.
    """
    n_chains, n_draws, burn_in, thin = settings
    size, length = len(members), drawn.shape[2]
    one, never, h0, h1 = _splat(1.0), _splat(-1.0), _splat(hierarchy[1]), _splat(hierarchy[2])
    # Each step writes the other half of `state`. Updated in place, it would be compiled into
    # masked stores, which are slow on AMD processors.
    state, now, after = np.empty((2, size, UNIFORMS, LANES)), 0, size * UNIFORMS
    given_g, sums = np.empty((size, 2, LANES)), np.zeros((size + 1, LANES))
    product, logs = np.empty(LANES), np.empty(LANES)
    for j in range(size):
        for row in range(UNIFORMS):
            _put(state, j * UNIFORMS + row, _read(drawn, (members[j] * N_ROWS + row) * length))
    kept, until_kept, ignores_g = 0, burn_in, hierarchy[1] == hierarchy[2]
    for step in range(n_chains, length - LANES, n_chains):
        odds = _splat(hierarchy[0] / (1 - hierarchy[0]))
        for j in range(size):
            at = now + j * UNIFORMS + WEIGHT
            w0, w1 = _get(state, at), _get(state, at + 1)
            total0, total1 = h0 * w1 + (one - h0) * w0, h1 * w1 + (one - h1) * w0
            inverse0 = one / total0
            _put(given_g, 2 * j, h0 * w1 * inverse0)
            if ignores_g:
                _put(given_g, 2 * j + 1, h0 * w1 * inverse0)
                continue
            _put(given_g, 2 * j + 1, h1 * w1 / total1)
            odds = odds * (total1 * inverse0)
            if size > _SNPS_PER_RESCALING and (size - 1 - j) % _SNPS_PER_RESCALING == 0:
                _put(product, 0, odds)
                _odds_from_logs(product, logs, j < _SNPS_PER_RESCALING, j == size - 1)
                odds = _get(product, 0)
        chance_g, u_g = odds / (one + odds), _read(uniform_g, step)
        for j in range(size):
            old, new = now + j * UNIFORMS, after + j * UNIFORMS
            proposed = members[j] * N_ROWS * length + step
            given0, given1 = _get(given_g, 2 * j), _get(given_g, 2 * j + 1)
            chance_h = if_less(u_g, chance_g, given1, given0)
            u_h = _read(drawn, proposed + UNIFORMS * length)
            u_accept = _read(drawn, proposed + (UNIFORMS + 1) * length)
            for h in range(2):
                r, w = _get(state, old + LOG_R + h), _get(state, old + WEIGHT + h)
                new_r = _read(drawn, proposed + (LOG_R + h) * length)
                new_w = _read(drawn, proposed + (WEIGHT + h) * length)
                # A proposal must beat a bar if this H is in use, and is otherwise just taken.
                bars = (u_accept * w, never) if h else (never, u_accept * w)
                bar = if_less(u_h, chance_h, bars[0], bars[1])
                _put(state, new + LOG_R + h, if_less(bar, new_w, new_r, r))
                _put(state, new + WEIGHT + h, if_less(bar, new_w, new_w, w))
            if until_kept == 0:
                r0, r1 = _get(state, new + LOG_R), _get(state, new + LOG_R + 1)
                _write(trace, j * trace.shape[1] + kept, if_less(u_h, chance_h, r1, r0))
                _put(sums, j, _get(sums, j) + given0 + chance_g * (given1 - given0))
        if until_kept == 0:
            _put(sums, size, _get(sums, size) + chance_g)
            kept, until_kept = kept + n_chains, thin
        now, after, until_kept = after, now, until_kept - 1
    for j in range(size + 1):
        posterior_h[j] = 0
        for chain in range(n_chains):
            posterior_h[j] += sums[j, chain] / (n_chains * n_draws)
    return posterior_h[size]
