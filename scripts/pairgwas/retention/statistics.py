"""From the patients' summed evidence to a test at each SNP."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pairgwas.model.calibration import calibrated_p, estimate_tau
from pairgwas.model.multiple_testing import benjamini_hochberg
from pairgwas.retention.scan import UNIT

_Z = float(ndtri(0.975))
_BIN_LENGTH = 250_000


def retention_tests(sums: np.ndarray, flip: np.ndarray) -> tuple[pd.DataFrame, float]:
    """Per SNP, the test and the odds of keeping the effect allele; and this test's own tau.

    `flip` marks the SNPs whose effect allele is the store's first. A SNP at which no patient is
    informative has no test.
    """
    informative = sums[:, 2]
    tested = informative > 0
    d = (np.where(flip, -UNIT, UNIT) * sums[:, 0])[tested]
    d_squared = UNIT * sums[tested, 1]
    statistic, information = d**2 / d_squared, d_squared / 4
    tau = estimate_tau(statistic, information)
    p = calibrated_p(statistic, information, tau)

    # sum d / sum d^2 estimates 2 P(effect allele kept) - 1. Wilson's interval, on the number of
    # clear patients that the evidence is worth, agrees with the test.
    share = np.clip((1 + d / d_squared) / 2, 0, 1)
    n = d_squared / (1 + tau**2 * information)
    center = (n * share + _Z**2 / 2) / (n + _Z**2)
    half = _Z * np.sqrt(n * share * (1 - share) + _Z**2 / 4) / (n + _Z**2)
    low, high = np.clip([center - half, center + half], 0, 1)
    smoothed = np.clip((d_squared * share + 0.5) / (d_squared + 1), low, high)
    with np.errstate(divide="ignore"):
        odds = np.where(share < 1, high / (1 - high), np.inf)
    columns = {
        "p": p,
        "q": benjamini_hochberg(p),
        "chi_square": statistic / (1 + tau**2 * information),
        "odds": smoothed / (1 - smoothed),
        "odds_low": low / (1 - low),
        "odds_high": odds,
    }
    tests = pd.DataFrame(columns, np.flatnonzero(tested)).reindex(range(len(sums)))
    return tests.assign(n=informative).add_prefix("retention_"), tau


def loh_frequency(snps: pd.DataFrame, lost: np.ndarray, n_patients: int) -> pd.DataFrame:
    """chrom, start, end, n_snps, and the share of tumors with a loss, in bins that hold SNPs."""
    start = ((snps["pos"] - 1) // _BIN_LENGTH * _BIN_LENGTH + 1).rename("start")
    shares = pd.Series(lost / n_patients, snps.index).groupby([snps["chrom"], start])
    bins = shares.agg(n_snps="size", loh_frequency="mean").reset_index()
    bins.insert(2, "end", bins["start"] + _BIN_LENGTH - 1)
    return bins
