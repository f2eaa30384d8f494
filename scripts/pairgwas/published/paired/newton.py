"""Maximize the likelihood over a and m at a fixed r, by Newton's method, for many SNPs at once.

The searches sit in slots. All slots are evaluated together, in vector lanes, and a search that has
ended makes way for the next.
"""

import math

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.published.paired.likelihood import Risk, evaluate

# The columns of a point: its place, the value, its slope in r, and the negative Hessian in a and m.
R, A, M, VALUE, SLOPE, BEND_A, BEND_M, DETERMINANT = range(8)
N_COLUMNS = 8
_MOST_STEPS, _LONGEST_STEP, _MOST_NUDGES = 200, 2.0, 2

_SLOTS, _TOGETHER = 64, 16
# What a slot holds: the point being tried, the statistics, and what else evaluate gives.
_STATISTICS, _STEP_A, _STEP_M, _GAIN, _IS_SADDLE = N_COLUMNS, *range(16, 20)
_LAST_STEP_A, _LAST_STEP_M, _BEST, _N_STEPS, _N_NUDGES, _N_ROWS = range(20, 26)


@kernel
def _evaluate_slots(slots: np.ndarray, n: int, risk: Risk, penalty: float) -> None:
    """Every slot goes through the same instructions, so none's rounding depends on its place."""
    for first in range(0, n, _TOGETHER):
        of = slots[first:]
        for i in range(_TOGETHER):
            at = _STATISTICS * _SLOTS + i
            counts = of[at], of[at + _SLOTS], of[at + 2 * _SLOTS], of[at + 3 * _SLOTS]
            at += 4 * _SLOTS
            s = *counts, of[at], of[at + _SLOTS], of[at + 2 * _SLOTS], of[at + 3 * _SLOTS]
            r, a, m = of[R * _SLOTS + i], of[A * _SLOTS + i], of[M * _SLOTS + i]
            found = evaluate(s, risk, penalty, r, a, m)
            of[VALUE * _SLOTS + i], of[SLOPE * _SLOTS + i] = found.value, found.slope
            of[BEND_A * _SLOTS + i], of[BEND_M * _SLOTS + i] = found.bend_a, found.bend_m
            of[DETERMINANT * _SLOTS + i] = found.determinant
            of[_STEP_A * _SLOTS + i], of[_STEP_M * _SLOTS + i] = found.step_a, found.step_m
            of[_GAIN * _SLOTS + i], of[_IS_SADDLE * _SLOTS + i] = found.gain, found.is_saddle


@inlined
def _begin(slots: np.ndarray, slot: np.uint64, point: np.ndarray, statistics: np.ndarray) -> None:
    for column in range(M + 1):
        slots[column, slot] = point[column]
    for column in range(N_COLUMNS):
        slots[_STATISTICS + column, slot] = statistics[column]
    slots[_BEST, slot] = point[VALUE] = -math.inf
    slots[_LAST_STEP_A, slot] = slots[_LAST_STEP_M, slot] = 0
    slots[_N_STEPS, slot] = slots[_N_NUDGES, slot] = 0


@inlined
def _goes_on(slots: np.ndarray, slot: np.uint64, point: np.ndarray, tolerance: float) -> bool:
    """Take the point that was tried if it is no worse, and choose the next."""
    n_patients = slots[_STATISTICS + N_COLUMNS - 1, slot]
    step_a, step_m = slots[_LAST_STEP_A, slot] / 2, slots[_LAST_STEP_M, slot] / 2
    if slots[VALUE, slot] >= slots[_BEST, slot] - 1e-11 * n_patients:
        for column in range(A, N_COLUMNS):
            point[column] = slots[column, slot]
        slots[_BEST, slot] = point[VALUE]
        step_a, step_m = slots[_STEP_A, slot], slots[_STEP_M, slot]
        if slots[_GAIN, slot] < tolerance:
            if not slots[_IS_SADDLE, slot] or slots[_N_NUDGES, slot] == _MOST_NUDGES:
                return False
            slots[_N_NUDGES, slot] += 1
            slots[_BEST, slot], step_a, step_m = -math.inf, 0.0, -1.0
        longest = max(abs(step_a), abs(step_m))
        if longest > _LONGEST_STEP:
            step_a, step_m = step_a * _LONGEST_STEP / longest, step_m * _LONGEST_STEP / longest
    slots[A, slot], slots[M, slot] = point[A] + step_a, point[M] + step_m
    slots[_LAST_STEP_A, slot], slots[_LAST_STEP_M, slot] = step_a, step_m
    slots[_N_STEPS, slot] += 1
    return slots[_N_STEPS, slot] < _MOST_STEPS


@inlined
def _move_on(
    slots: np.ndarray,
    owners: np.ndarray,
    counts: tuple[int, int],
    searches: tuple[np.ndarray, np.ndarray, np.ndarray],
    tolerance: float,
) -> tuple[int, int]:
    """`counts` are the slots in use and the searches begun, which are also returned."""
    (n, begun), (statistics, snps, points) = counts, searches
    for number in range(n - 1, -1, -1):
        slot = np.uint64(number)
        if _goes_on(slots, slot, points[owners[slot]], tolerance):
            continue
        if begun < len(snps):
            owners[slot], begun = begun, begun + 1
            _begin(slots, slot, points[owners[slot]], statistics[snps[owners[slot]]])
        else:
            n -= 1
            owners[slot] = owners[n]
            for row in range(_N_ROWS):
                slots[row, slot] = slots[row, n]
    return n, begun


@kernel
def maximize(
    statistics: np.ndarray,
    snps: np.ndarray,
    risk: Risk,
    penalty: float,
    tolerance: float,
    points: np.ndarray,
) -> None:
    """Each row of `points` has r and a start for a and m, for one of `snps`, and gets the rest."""
    slots, owners = np.ones((_N_ROWS, _SLOTS)), np.empty(_SLOTS, np.uint64)
    begun = n = min(len(snps), _SLOTS)
    for slot in range(n):
        owners[slot] = slot
        _begin(slots, np.uint64(slot), points[slot], statistics[snps[slot]])
    while n:
        _evaluate_slots(slots.reshape(-1), n, risk, penalty)
        n, begun = _move_on(slots, owners, (n, begun), (statistics, snps, points), tolerance)
