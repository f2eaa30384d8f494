"""Pack tables into the report, for its scripts to draw. There, data.js unpacks them."""

import base64
import gzip
import json
from typing import Any

import numpy as np
import pandas as pd

from pairgwas.core.tables.numbers import as_printed

_MOST_SNPS = 800_000  # about 5 MB of the page
_NAMED_UNDER = 0.01
_NOT_IN_JSON = {np.nan: None, np.inf: "inf", -np.inf: "-inf"}
_MOST_POINTS, _WIDEST_GAP = 2500, 3_000_000


def packed(text: str) -> str:
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()


def packed_json(content: object) -> str:
    return packed(json.dumps(content, separators=(",", ":"), allow_nan=False))


def _listed(column: pd.Series) -> list[Any]:
    """A column for JSON, with the same digits as in the result files."""
    if column.dtype.kind == "f":
        column = pd.Series(as_printed(column.to_numpy(float)))
        return column.astype(object).replace(_NOT_IN_JSON).tolist()
    return column.astype(object).where(column.notna(), None).tolist()


def by_column(rows: pd.DataFrame) -> dict[str, list[Any]]:
    return {name: _listed(column) for name, column in rows.items()}


def heights(p: pd.Series) -> np.ndarray:
    """-log10 p in hundredths, and -1 for no test. Large p-values are coarser, to pack better."""
    exact = -100 * np.log10(np.maximum(p.to_numpy(float), 1e-300))
    rounded = np.where(p < _NAMED_UNDER, np.rint(exact), 5 * np.rint(exact / 5))
    return np.nan_to_num(rounded, nan=-1).astype(int)


def overview(snps: pd.DataFrame) -> dict[str, Any]:
    """The Manhattan plot's best points, and the stretches that the others fill up to `floor`."""
    tested = snps[snps["p"].notna()]
    best = tested.nsmallest(_MOST_POINTS, "p")
    starts_anew = (tested["chrom"].diff() != 0) | (tested["pos"].diff() > _WIDEST_GAP)
    ends = {"start": ("pos", "min"), "end": ("pos", "max")}
    stretches = tested.groupby(starts_anew.cumsum()).agg(chrom=("chrom", "first"), **ends)
    return {
        "points": by_column(best),
        "floor": best["p"].max() if len(tested) > len(best) else None,
        "stretches": by_column(stretches),
        "chromosomes": by_column(snps.groupby("chrom", as_index=False).agg(**ends)),
    }


def stride_for(n_snps: int) -> int:
    return n_snps // _MOST_SNPS + 1


def _with_ancestors(parents: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    is_kept, above = is_kept.copy(), parents[is_kept]
    while len(above := above[above >= 0]):
        is_kept[above] = True
        above = parents[above]
    return is_kept


def _steps(values: np.ndarray) -> list[int]:
    """Differences pack far better than the values do."""
    return np.diff(values, prepend=0).tolist()


def with_every_snp(snps: pd.DataFrame, nodes: pd.DataFrame | None) -> pd.DataFrame:
    """A node for each SNP, in order, and then the latent ones. The forest may lack some SNPs."""
    leaves = snps[["pos"]].assign(node=snps["snp"], layer=0).reset_index()
    if nodes is None:
        return leaves.assign(parent=None)
    in_forest = nodes[nodes["layer"] == 0].drop(columns=["pos", "node", "layer"])
    leaves = leaves.merge(in_forest, on="site", how="left")
    return pd.concat([leaves, nodes[nodes["layer"] > 0]], ignore_index=True)


def chromosome_blob(
    snps: pd.DataFrame, nodes: pd.DataFrame | None, wanted: pd.Index, stride: int
) -> str:
    """One chromosome's nodes, SNPs first: their places, heights, trees, and the best ones' names.

    `snps` has snp, pos and perhaps p; `nodes` are the forest's, perhaps with a phenotype's
    p_value. Of the SNPs that are neither good nor `wanted`, every `stride`-th is taken.
    """
    nodes = with_every_snp(snps, nodes)
    tests = {"paired": snps["p"].reindex(nodes["site"])} if "p" in snps else {}
    tests |= {"phenotype": nodes["p_value"]} if "p_value" in nodes else {}
    is_named = nodes["site"].isin(wanted).to_numpy()
    for p in tests.values():
        is_named = is_named | (p.to_numpy() < _NAMED_UNDER)
    latent = np.flatnonzero(nodes["layer"] > 0)
    parents = np.append(latent, -1)[pd.Index(nodes["node"].iloc[latent]).get_indexer(nodes.parent)]
    is_taken = (nodes["layer"].to_numpy() == 0) & (np.arange(len(nodes)) % stride == 0)
    is_kept = _with_ancestors(parents, is_named | is_taken)
    numbers = np.append(np.cumsum(is_kept) - 1, -1)
    parents, kept = numbers[parents[is_kept]], nodes[is_kept]
    content = {
        "pos": _steps(kept["pos"].to_numpy()),
        "layer": kept["layer"].tolist(),
        "hasParent": (parents >= 0).astype(int).tolist(),
        "parent": _steps(parents[parents >= 0]),
        "heights": {name: heights(p)[is_kept].tolist() for name, p in tests.items()},
        "names": dict(zip(numbers[:-1][is_named].tolist(), nodes["node"][is_named], strict=True)),
    }
    return packed_json(content)
