"""The likelihood of a SNP's nine counts (Bu et al. 2025), shared by both models.

n_ij is the number of patients with i copies of the effect allele in the normal and j in the tumor.
Kernels work on r = log R, a = logit A and m = logit M.
"""

import math
from typing import NamedTuple

import numpy as np

from pairgwas.core.compiled.fast_math import fast_exp, fast_log
from pairgwas.core.compiled.jit import inlined

# A heterozygous tumor's risk is c0 + c1 R + c2 sqrt(R); a homozygous one's is R.
RISKS = {
    "additive": (0.5, 0.5, 0.0),
    "dominant": (0.0, 1.0, 0.0),
    "recessive": (1.0, 0.0, 0.0),
    "multiplicative": (0.0, 0.0, 1.0),
}

Risk = tuple[float, float, float]
# a1, a0, m1, m0, h, t1, t2, n: see sufficient_statistics.
Statistics = tuple[float, float, float, float, float, float, float, float]

# fmt: off
_WEIGHTS = {
    "loh": np.array([
        # n00 n01 n02 n10 n11 n12 n20 n21 n22
        [0,   0,  0,  1,  1,  1,  2,  2,  2],  # a1: effect alleles in the normals
        [2,   2,  2,  1,  1,  1,  0,  0,  0],  # a0: other alleles
        [0,   1,  2,  0,  0,  0,  2,  1,  0],  # m1: alleles that changed
        [2,   1,  0,  0,  0,  0,  0,  1,  2],  # m0: alleles that did not
        [0,   0,  0,  0,  0,  0,  0,  0,  0],  # h: heterozygotes that stayed so
        [0,   1,  0,  0,  1,  0,  0,  1,  0],  # t1: heterozygous tumors
        [0,   0,  1,  0,  0,  1,  0,  0,  1],  # t2: tumors homozygous for the effect allele
        [1,   1,  1,  1,  1,  1,  1,  1,  1],  # n
    ], float),
}
# fmt: on
# The published model ties what happens to heterozygotes to M as well.
_WEIGHTS["published"] = _WEIGHTS["loh"].copy()
_WEIGHTS["published"][2:5, 3:6] = [[1, 0, 1], [1, 0, 1], [0, 1, 0]]

_MOST_CORRELATION = 0.98


def sufficient_statistics(counts: np.ndarray, model: str) -> np.ndarray:
    """(SNPs, 9) counts -> (SNPs, 8) floats: a1, a0, m1, m0, h, t1, t2, n."""
    return np.ascontiguousarray(np.asarray(counts, float) @ _WEIGHTS[model].T)


@inlined
def statistics_of(row: np.ndarray) -> Statistics:
    return row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]


@inlined
def observed_logits(s: Statistics) -> tuple[float, float]:
    """Where a search for a and m starts."""
    return math.log((s[0] + 0.5) / (s[1] + 0.5)), math.log((s[2] + 0.5) / (s[3] + 1.5))


@inlined
def _logistic(x: float) -> tuple[float, float, float, float]:
    """p, 1 - p and their logs, for p = 1 / (1 + exp(-x))."""
    small = fast_exp(-abs(x))
    larger, log_larger = 1 / (1 + small), -fast_log(1 + small)
    if x > 0:
        return larger, small * larger, log_larger, log_larger - x
    return small * larger, larger, log_larger + x, log_larger


@inlined
def _frequency_terms(
    ones: float, zeros: float, penalty: float, x: float
) -> tuple[float, float, float, float, float]:
    """p and 1 - p; and the penalized binomial term's value, slope and negative curvature."""
    p, q, log_p, log_q = _logistic(x)
    value = ones * log_p + zeros * log_q - penalty * (log_p**2 + log_q**2)
    slope = ones * q - zeros * p - 2 * penalty * (log_p * q - log_q * p)
    bend = (ones + zeros) * p * q + 2 * penalty * (p * p + q * q - (log_p + log_q) * p * q)
    return p, q, value, slope, bend


class Evaluation(NamedTuple):
    """The value and its slope in r; the negative Hessian in a and m; and Newton's step in those,
    with twice what it should gain."""

    value: float
    slope: float
    bend_a: float
    bend_m: float
    determinant: float
    step_a: float
    step_m: float
    gain: float
    is_saddle: bool


@inlined
def evaluate(s: Statistics, risk: Risk, penalty: float, r: float, a: float, m: float) -> Evaluation:
    a1, a0, m1, m0, h, t1, t2, n = s
    root = fast_exp(r / 2)
    w2 = root * root
    w1 = risk[0] + risk[1] * w2 + risk[2] * root
    w1_slope = risk[1] * w2 + risk[2] * root / 2
    freq, rest, value, ga, bend_a = _frequency_terms(a1, a0, penalty, a)
    rate, stay, value_m, gm, bend_m = _frequency_terms(m1, m0, penalty, m)
    # Before selection, a tumor's alleles are the effect allele with probability p.
    p, q = freq * stay + rest * rate, freq * rate + rest * stay
    z, vm = q * q + 2 * p * q * w1 + p * p * w2, rate * stay
    value += value_m + t1 * fast_log(w1) + t2 * r - n * fast_log(z) + h * fast_log(1 - 2 * vm)
    over_z = 1 / z
    slope = t1 * w1_slope / w1 + t2 - n * (2 * p * q * w1_slope + p * p * w2) * over_z

    z1 = 2 * (q * (w1 - 1) + p * (w2 - w1)) * over_z
    z2 = 2 * (1 - 2 * w1 + w2) * over_z - z1 * z1
    pa, pm = (stay - rate) * freq * rest, (rest - freq) * vm
    same = -2 * vm / (1 - 2 * vm)
    same_slope = same * (stay - rate)
    ga -= n * z1 * pa
    gm += h * same_slope - n * z1 * pm
    haa = bend_a + n * pa * (z2 * pa + z1 * (rest - freq))
    hmm = bend_m + n * pm * (z2 * pm + z1 * (stay - rate))
    hmm -= h * (same * ((stay - rate) ** 2 - 2 * vm) - same_slope**2)
    ham = n * (z2 * pa * pm - 2 * z1 * freq * rest * vm)

    # A table of heterozygotes alone has a saddle between two maxima; keep steps uphill there.
    is_saddle = (haa <= 0) | (hmm <= 0) | (ham * ham >= haa * hmm)
    haa = haa if haa > 0.01 * bend_a else 0.01 * bend_a
    hmm = hmm if hmm > 0.01 * bend_m else 0.01 * bend_m
    most = _MOST_CORRELATION * math.sqrt(haa * hmm)
    ham = math.copysign(most, ham) if abs(ham) > most else ham
    determinant = haa * hmm - ham * ham
    inverse = 1 / determinant
    step_a, step_m = (hmm * ga - ham * gm) * inverse, (haa * gm - ham * ga) * inverse
    gain = step_a * ga + step_m * gm
    return Evaluation(value, slope, haa, hmm, determinant, step_a, step_m, gain, is_saddle)
