"""Why a call is missing. Every reader counts its calls by these reasons."""

from enum import IntEnum

import numpy as np


class Verdict(IntEnum):
    CALLED = 0
    NO_CALL = 1
    NOT_DIPLOID = 2
    NO_READS = 3
    FEW_READS = 4
    NO_QUALITY = 5
    FAILED_FT = 6
    THIRD_ALLELE = 7
    POOR_CONFIDENCE = 8
    SITE_FAILED = 9


IN_WORDS = {
    Verdict.NO_CALL: "no call",
    Verdict.NOT_DIPLOID: "not two alleles",
    Verdict.NO_READS: "no reads",
    Verdict.FEW_READS: "under min_depth",
    Verdict.NO_QUALITY: "GQ of 0",
    Verdict.FAILED_FT: "failed FT",
    Verdict.THIRD_ALLELE: "a third allele",
    Verdict.POOR_CONFIDENCE: "over max_confidence",
    Verdict.SITE_FAILED: "site failed in its own file",
}


def no_verdicts() -> np.ndarray:
    """A count of 0 for each Verdict."""
    return np.zeros(len(Verdict), np.int64)
