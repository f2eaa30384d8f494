"""A hidden Markov model of which haplotype one tumor kept, along its normal's heterozygous SNPs.

The states are no loss, kept haplotype 1 and kept haplotype 2. Moves between the last two absorb
phasing errors. Rates are fitted to each patient by EM, over all chromosomes.
"""

import numpy as np

from pairgwas.base.jit import inlined, kernel

# What the tumor shows at a SNP. At a SNP without phase, only that it is homozygous.
HETEROZYGOUS, SHOWS_FIRST, SHOWS_SECOND, NO_CALL, SHOWS_EITHER = range(5)
RATES = (
    "shows",  # chance that a lost heterozygote is called homozygous for the kept allele
    "error",  # chance of a given homozygous call without a loss, or of the lost allele with one
    "no_call",
    "no_call_in_loss",
    "switch",  # phase switches per heterozygote
    "enter",  # losses begun per base
    "leave",
    "share",  # chance that a chromosome begins in a loss
)
_SHOWS, _ERROR, _NO_CALL, _NO_CALL_IN_LOSS, _SWITCH, _ENTER, _LEAVE, _SHARE = range(len(RATES))

# Each rate starts here, and is drawn back by this much imagined data, which matters only where a
# patient has little LOH to learn from.
_START = np.array([0.4, 0.002, 0.01, 0.01, 0.03, 1e-8, 3e-8, 0.2])
_WEIGHT = np.array([10, 200, 50, 20, 30, 1e8, 5e7, 4])
# A loss must stand out from plain errors, or the two states would share out the noise.
_LEAST_SHOWS, _SHOWS_OVER_ERROR = 0.04, 10
_LOWEST = np.array([_LEAST_SHOWS, 1e-5, 1e-5, 1e-5, 1e-4, 1e-10, 1e-10, 0.01])
_HIGHEST = np.array([0.98, 0.05, 0.95, 0.95, 0.45, 1e-7, 3e-7, 0.9])
_BASES_PER_SWITCH = 2e7  # phase is lost across long gaps
_MOST_ROUNDS, _SETTLED = 15, 0.03


@inlined
def _moves(rates: np.ndarray, gap: float, new_phase_set: bool) -> tuple[float, float, float]:
    """The chances to enter a loss, to leave one, and to switch. No gap is a new chromosome."""
    if gap <= 0:
        return rates[_SHARE], 1 - rates[_SHARE], 0.5
    switch = 0.5 if new_phase_set else min(rates[_SWITCH] + gap / _BASES_PER_SWITCH, 0.5)
    return min(rates[_ENTER] * gap, 0.3), min(rates[_LEAVE] * gap, 0.5), switch


@kernel
def forward_backward(
    seen: np.ndarray,
    gaps: np.ndarray,
    new_phase_set: np.ndarray,
    rates: np.ndarray,
    states: np.ndarray,
    events: np.ndarray,
    chances: np.ndarray,
) -> None:
    """Fill `states`, (SNPs, 3), with posteriors, and each rate's expected events and chances."""
    emit = np.empty((5, 3))
    for state in range(3):
        called = 1 - rates[_NO_CALL_IN_LOSS if state else _NO_CALL]
        emit[NO_CALL, state] = 1 - called
        for shown in (SHOWS_FIRST, SHOWS_SECOND):
            emit[shown, state] = called * rates[_SHOWS if shown == state else _ERROR]
        emit[SHOWS_EITHER, state] = emit[SHOWS_FIRST, state] + emit[SHOWS_SECOND, state]
        emit[HETEROZYGOUS, state] = called - emit[SHOWS_EITHER, state]
    f0, f1, f2 = 1.0, 0.0, 0.0
    for t in range(len(seen)):
        enter, leave, switch = _moves(rates, gaps[t], new_phase_set[t])
        entered, swapped, o = f0 * enter / 2, (f2 - f1) * switch, seen[t]
        f0 = (f0 * (1 - enter) + (f1 + f2) * leave) * emit[o, 0]
        f1 = (entered + (f1 + swapped) * (1 - leave)) * emit[o, 1]
        f2 = (entered + (f2 - swapped) * (1 - leave)) * emit[o, 2]
        if f0 + f1 + f2 < 1e-50:
            f0, f1, f2 = f0 * 1e50, f1 * 1e50, f2 * 1e50
        states[t, 0], states[t, 1], states[t, 2] = f0, f1, f2

    tally = np.zeros((5, 3))
    events[:], chances[:] = 0.0, 0.0
    b0, b1, b2 = 1.0, 1.0, 1.0
    for t in range(len(seen) - 1, -1, -1):
        o = seen[t]
        p0, p1, p2 = states[t, 0] * b0, states[t, 1] * b1, states[t, 2] * b2
        scale = 1 / (p0 + p1 + p2)
        for state, p in enumerate((p0 * scale, p1 * scale, p2 * scale)):
            states[t, state] = p
            tally[o, state] += p
        enter, leave, switch = _moves(rates, gaps[t], new_phase_set[t])
        c0, c1, c2 = b0 * emit[o, 0], b1 * emit[o, 1], b2 * emit[o, 2]
        b0 = (1 - enter) * c0 + enter * (c1 + c2) / 2
        b1 = leave * c0 + (1 - leave) * (c1 + switch * (c2 - c1))
        b2 = leave * c0 + (1 - leave) * (c2 + switch * (c1 - c2))
        if gaps[t] <= 0:
            events[_SHARE] += (p1 + p2) * scale
            chances[_SHARE] += 1
        else:
            f0, f1, f2 = states[t - 1, 0], states[t - 1, 1], states[t - 1, 2]
            scale = 1 / (f0 * b0 + f1 * b1 + f2 * b2)
            events[_ENTER] += f0 * enter * (c1 + c2) / 2 * scale
            events[_LEAVE] += (f1 + f2) * leave * c0 * scale
            chances[_ENTER] += f0 * b0 * scale * gaps[t]
            chances[_LEAVE] += (f1 * b1 + f2 * b2) * scale * gaps[t]
            if switch < 0.5:
                events[_SWITCH] += (f1 * c2 + f2 * c1) * (1 - leave) * rates[_SWITCH] * scale
                chances[_SWITCH] += (f1 * b1 + f2 * b2 - (f1 + f2) * leave * c0) * scale
        if b0 + b1 + b2 < 1e-50:
            b0, b1, b2 = b0 * 1e50, b1 * 1e50, b2 * 1e50

    for state in range(3):
        missing = _NO_CALL_IN_LOSS if state else _NO_CALL
        called = tally[HETEROZYGOUS, state] + tally[SHOWS_EITHER, state]
        called += tally[SHOWS_FIRST, state] + tally[SHOWS_SECOND, state]
        events[missing] += tally[NO_CALL, state]
        chances[missing] += tally[NO_CALL, state] + called
        for shown in (SHOWS_FIRST, SHOWS_SECOND):
            rate = _SHOWS if shown == state else _ERROR
            share = emit[shown, state] / emit[SHOWS_EITHER, state]
            events[rate] += tally[shown, state] + share * tally[SHOWS_EITHER, state]
            chances[rate] += called


def fit_patient(
    seen: np.ndarray, gaps: np.ndarray, new_phase_set: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (SNPs, 3) posteriors and the fitted RATES.

    seen: uint8, what the tumor shows. gaps: float64 bases since the SNP before, 0 at a chromosome's
    first. new_phase_set: where the phase is unrelated to the phase before.
    """
    states = np.empty((len(seen), 3))
    rates, (events, chances) = _START, np.empty((2, len(RATES)))
    for round_number in range(1, _MOST_ROUNDS + 1):
        forward_backward(seen, gaps, new_phase_set, rates, states, events, chances)
        fitted = np.clip((events + _WEIGHT * _START) / (chances + _WEIGHT), _LOWEST, _HIGHEST)
        fitted[_SHOWS] = max(fitted[_SHOWS], _SHOWS_OVER_ERROR * fitted[_ERROR])
        fitted[_SHOWS] = min(fitted[_SHOWS], 0.995 - fitted[_ERROR])
        if np.abs(fitted / rates - 1).max() < _SETTLED or round_number == _MOST_ROUNDS:
            break
        rates = fitted
    return states, rates
