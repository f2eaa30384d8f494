"""ROC curves and their areas. A tie between a listed gene and another counts as half."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

_Z = float(ndtri(0.975))


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    ordered = np.sort(others)
    below, up_to = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    return (below + up_to) / (2 * len(others))


def auc_with_interval(scores: np.ndarray, listed: np.ndarray) -> tuple[float, float, float]:
    """The AUC, and a 95% interval from DeLong's variance, taken on the logit scale."""
    if listed.all() or not listed.any():
        return np.nan, np.nan, np.nan
    beats = _share_below(scores[listed], scores[~listed])
    beaten = _share_below(scores[~listed], scores[listed])
    auc = float(beats.mean())
    if min(len(beats), len(beaten)) < 2 or auc in (0, 1):
        return auc, np.nan, np.nan
    error = np.sqrt(beats.var(ddof=1) / len(beats) + beaten.var(ddof=1) / len(beaten))
    half = _Z * error / (auc * (1 - auc))
    return auc, float(expit(logit(auc) - half)), float(expit(logit(auc) + half))


def matched_auc(scores: np.ndarray, listed: np.ndarray, bins: np.ndarray) -> float:
    """The mean, over listed genes, of the share of unlisted genes in its bin that each beats."""
    shares = [
        _share_below(scores[listed & (bins == own)], scores[~listed & (bins == own)])
        for own in np.intersect1d(bins[listed], bins[~listed])
    ]
    return float(np.concatenate(shares).mean()) if shares else np.nan


def roc_curve(scores: np.ndarray, listed: np.ndarray) -> pd.DataFrame:
    """The corners of the curve, from (0, 0) to (1, 1)."""
    _, step = np.unique(-scores, return_inverse=True)
    found = np.cumsum([0, *np.bincount(step, listed)])
    false = np.cumsum([0, *np.bincount(step, ~listed)])
    rises = np.diff(found) > 0
    is_corner = np.append(rises, True) | np.append(True, rises)
    rates = {"false_positive_rate": false / false[-1], "true_positive_rate": found / found[-1]}
    return pd.DataFrame(rates)[is_corner]
