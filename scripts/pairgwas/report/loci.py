"""The few loci that get a figure of their own: their SNPs, LD and trees."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base import tables
from pairgwas.base.files import read_json, write_json
from pairgwas.cohort.blocks import block_calls
from pairgwas.cohort.counts import COUNT_COLUMNS
from pairgwas.model.multiple_testing import simes
from pairgwas.sets.ranking import TESTS
from pairgwas.sets.thinning import r_squared
from pairgwas.store.reader import Store

SNP_COLUMNS = ["snp", "chrom", "pos", "row", "effect_allele", "other_allele"]
SNP_COLUMNS += [*COUNT_COLUMNS, *TESTS]
_N_LOCI = 6
_SNPS_EACH_SIDE = 30


@dataclass(frozen=True)
class Target:
    """A gene, or a node of a tree."""

    kind: str
    name: str
    chrom: int
    start: int
    end: int
    p_value: float


@dataclass(frozen=True)
class Locus:
    """nodes: the window's SNPs in order, then their ancestors, each with a p_value."""

    target: Target
    snps: pd.DataFrame
    nodes: pd.DataFrame
    r_squared: np.ndarray
    number: str = ""

    @property
    def figure_name(self) -> str:
        return f"{self.number}_{re.sub(r'[^A-Za-z0-9-]', '_', self.target.name)[:40]}.png"

    def save(self, folder: Path) -> None:
        write_json(folder / "target.json", asdict(self.target))
        tables.save(folder / "snps.parquet", self.snps)
        tables.save(folder / "nodes.parquet", self.nodes)
        np.save(folder / "r_squared.npy", self.r_squared)

    @classmethod
    def load(cls, folder: Path) -> "Locus":
        snps, nodes = (tables.load(folder / f"{name}.parquet") for name in ("snps", "nodes"))
        target = Target(**read_json(folder / "target.json"))
        return cls(target, snps, nodes, np.load(folder / "r_squared.npy"), folder.name)


def best_genes(ranked: pd.DataFrame) -> list[Target]:
    return [
        Target("gene", gene.gene, gene.chrom, gene.start, gene.end, gene.p_value)
        for gene in ranked.head(_N_LOCI).itertuples()
    ]


def best_trees(batches: Iterable[pd.DataFrame]) -> list[Target]:
    """The best node of each of the best trees: those with a hit, or one if there is none."""

    def best_of(nodes: pd.DataFrame) -> pd.DataFrame:
        return nodes.sort_values("p_value", kind="stable").drop_duplicates("tree").head(_N_LOCI)

    best = best_of(pd.concat(map(best_of, batches)))
    return [
        Target("tree", node.node, node.chrom, node.start, node.end, node.p_value)
        for node in best.head(max(best["significant"].sum(), 1)).itertuples()
    ]


def _with_ancestors(
    nodes: pd.DataFrame, snps: pd.DataFrame, all_snps: pd.DataFrame
) -> pd.DataFrame:
    leaves = nodes[nodes["snp"].isin(snps.index)]
    related = nodes[nodes["tree"].isin(leaves["tree"])]
    latent = related[related["layer"] > 0].set_index("node", drop=False)
    if "p_value" not in nodes:
        # Without a phenotype, a latent node gets Simes' p-value over the SNPs beneath it.
        own = related[related["layer"] == 0]
        tested = all_snps.filter(TESTS).loc[own["snp"]].set_axis(own["parent"])
        leaves = leaves.assign(p_value=snps.filter(TESTS).min(axis=1).to_numpy())
        beneath, p = [], tested.stack().dropna().droplevel(1)
        while len(p := p[p.index.notna()]):
            beneath.append(p)
            p = p.set_axis(latent["parent"].loc[p.index])
        pooled = pd.concat([p, *beneath])
        groups = latent.index.get_indexer(pooled.index)
        latent = latent.assign(p_value=simes(pooled.to_numpy(), groups, len(latent)))
    shown, level = [leaves], leaves
    while len(level := latent.loc[level["parent"].dropna().unique()]):
        shown.append(level)
    ancestors = pd.concat([leaves[:0], *shown[1:]]).drop_duplicates("node").sort_values("layer")
    return pd.concat([leaves, ancestors])[["node", "layer", "parent", "p_value"]]


def measure_locus(
    target: Target,
    store: Store,
    normals: np.ndarray,
    snps: pd.DataFrame,
    nodes: pd.DataFrame | None,
) -> Locus:
    """`snps` and `nodes` are those of the target's chromosome."""
    inside = np.flatnonzero(snps["pos"].between(target.start, target.end))
    center = inside[len(inside) // 2]
    if target.kind == "gene":
        center = inside[snps.filter(TESTS).iloc[inside].min(axis=1).argmin()]
    window = snps.iloc[max(center - _SNPS_EACH_SIDE, 0) : center + _SNPS_EACH_SIDE + 1]
    calls = block_calls(store, window, normals)
    linkage = np.array([[r_squared(x, y) for y in calls] for x in calls])
    shown = pd.DataFrame({"node": window["snp"][:0]})
    if nodes is not None:
        shown = _with_ancestors(nodes, window, snps)
    return Locus(target, window.drop(columns="row"), shown, linkage)
