"""Find the leads that only a germline duplication supports, from the tumors alone.

A common duplication tilts the same stretch toward the same haplotype in all its carriers, so no
site stands out from its neighbors. It has two marks. In balanced tumors, its false signs
come in runs along one haplotype. And unlike a tumor's imbalance, it ends soon: with the lead's
neighborhood hidden from the chain, the flanks do not bear the lead out.
"""

import numpy as np

from pairgwas.haplotypes.chain import toward_b
from pairgwas.haplotypes.tracks import Evidence, Track, by_group, walk

NEIGHBORHOOD = 150_000  # bases on each side
_LEAD_Z = 3.29  # p = 0.001
_RUNS_Z = 2.5
# Where phase is poor, the flanks keep a small share of a true lead's z. Their own z can confirm it.
_SHARE_TO_CONFIRM, _Z_TO_CONFIRM = 0.6, 2.5


def _z(total: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return total / np.sqrt(np.maximum(squares, 1e-12))


def _neighborhoods(z: np.ndarray, positions: np.ndarray) -> dict[int, slice]:
    """The leads, best first, each with the rows around it. None lies in a better one's rows."""
    around, taken = {}, np.zeros(len(z), bool)
    strong = np.flatnonzero(np.abs(z) > _LEAD_Z)
    for snp in strong[np.argsort(-np.abs(z[strong]), kind="stable")]:
        if not taken[snp]:
            bounds = positions[snp] - NEIGHBORHOOD, positions[snp] + NEIGHBORHOOD + 1
            around[snp] = slice(*np.searchsorted(positions, bounds))
            taken[around[snp]] = True
    return around


def _usual_runs_z(runs: np.ndarray, positions: np.ndarray) -> float:
    """Imbalance too weak to be told from balance makes runs as well, but it does so everywhere."""
    stretch = np.unique(positions // (2 * NEIGHBORHOOD), return_inverse=True)[1]
    return max(float(np.median(_z(*(np.bincount(stretch, own) for own in runs)))), 0)


def _z_without(hidden: np.ndarray, tracks: list[Track], evidence: Evidence) -> np.ndarray:
    def add_up(group: list[Track]) -> np.ndarray:
        sums = np.zeros((2, len(hidden)))
        for track, posteriors in walk(group, evidence, hidden):
            inside = np.flatnonzero(hidden.take(track.snps))
            d = toward_b(posteriors[inside])
            sums[:, track.snps[inside]] += d, d**2
        return sums

    return _z(*sum(by_group(add_up, tracks), np.zeros((2, len(hidden)))))


def duplicated_leads(
    sums: np.ndarray,
    runs: np.ndarray,
    positions: np.ndarray,
    tracks: list[Track],
    evidence: Evidence,
) -> np.ndarray:
    """Marks each lead with both marks, and the strong SNPs around it.

    Both arrays are (2, SNPs), a sum over patients and a sum of squares: `sums` of d, and `runs` of
    the balanced tumors' agreements.
    """
    z, hidden = _z(*sums), np.zeros(len(positions), bool)
    around = _neighborhoods(z, positions)
    most = _usual_runs_z(runs, positions) + _RUNS_Z
    suspects = {lead: rows for lead, rows in around.items() if _z(*runs[:, rows].sum(1)) > most}
    if not suspects:
        return hidden
    for rows in suspects.values():
        hidden[rows] = True
    flank_z, failed = _z_without(hidden, tracks, evidence), np.zeros(len(positions), bool)
    for lead, rows in suspects.items():
        needed = min(_SHARE_TO_CONFIRM * abs(z[lead]), _Z_TO_CONFIRM)
        failed[rows] |= flank_z[lead] * np.sign(z[lead]) < needed
    return failed & (np.abs(z) > _LEAD_Z)
