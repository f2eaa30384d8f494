"""The few loci that get a figure of their own: their SNPs, LD and trees."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from pairgwas.association.sets.genes import genes_by_p_value
from pairgwas.association.sets.outputs import TESTS, layout_tables
from pairgwas.association.sets.posteriors.thinning import r_squared
from pairgwas.association.sets.ranking import tests_of
from pairgwas.core.p_values import simes
from pairgwas.io.store.blocks import block_calls
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.published.forest.outputs import HITS, NODES
from pairgwas.qc.outputs import COHORT, SNPS
from pairgwas.qc.samples.sex import people_on
from pairgwas.report.figures.locus import draw_locus
from pairgwas.report.figures.style import file_name, styled
from pairgwas.report.outputs import LOCUS_FIGURES
from pairgwas.report.shipping import with_every_snp

_N_LOCI = 6
_SNPS_EACH_SIDE = 30


def _best_nodes(nodes: pd.DataFrame) -> pd.DataFrame:
    return nodes.sort_values("p_value", kind="stable").drop_duplicates("tree").head(_N_LOCI)


def _targets(study: Study) -> Iterator[pd.DataFrame]:
    """The best genes; and the best node of each tree with a hit, or of one if none has."""
    if layout_tables("genes").members in study:
        genes = genes_by_p_value(study)
        yield genes.head(_N_LOCI).rename(columns={"gene": "name"}).assign(kind="gene")
    if HITS in study:
        best = _best_nodes(pd.concat(map(_best_nodes, study.batches(NODES))))
        best = best.head(max(best["significant"].sum(), 1))
        yield best.rename(columns={"node": "name"}).assign(kind="tree")


def _with_ancestors(nodes: pd.DataFrame, window: pd.DataFrame, snp_p: pd.Series) -> pd.DataFrame:
    """The nodes of the `window`'s SNPs in order, and then their ancestors, each with a p_value."""
    leaves = with_every_snp(window, nodes[nodes["site"].between(*window.index[[0, -1]])])
    related = nodes[nodes["root"].isin(leaves["root"].dropna().astype(int))]
    latent = related[related["layer"] > 0].set_index("node", drop=False)
    if "p_value" not in nodes:
        # Without a phenotype, a latent node gets Simes' p-value over the SNPs beneath it.
        related_snps = related[related["layer"] == 0]
        leaves = leaves.assign(p_value=snp_p.loc[leaves["site"]].to_numpy())
        beneath, p = [], snp_p.loc[related_snps["site"]].set_axis(related_snps["parent"])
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
    return pd.concat([leaves, ancestors], ignore_index=True)[["node", "layer", "parent", "p_value"]]


def best_loci(study: Study) -> Iterator[tuple[Any, pd.DataFrame, pd.DataFrame, np.ndarray]]:
    """Each locus with its SNPs, its nodes, and the r² between its SNPs."""
    tests, cohort = tests_of(study), study.load(COHORT)
    loci = pd.concat(_targets(study), ignore_index=True)
    loci = loci.assign(rank=loci.index + 1)
    for chrom, its_loci in loci.groupby("chrom"):
        snps = study.load(SNPS, chrom=chrom)
        for name in tests.names:
            snps[name] = study.load(TESTS[name], [name], sites=snps.index)[name]
        nodes = study.load(NODES, chrom=chrom) if NODES in study else None
        normals = study.store.columns(people_on(chrom, cohort)["normal"])
        for locus in its_loci.itertuples():
            inside = np.flatnonzero(snps["pos"].between(locus.start, locus.end))
            # A gene can hold untyped variants alone, which these figures do not show.
            center = (
                inside[len(inside) // 2] if len(inside) else snps["pos"].searchsorted(locus.start)
            )
            if locus.kind == "gene" and len(inside):
                center = inside[tests.precedence(snps.iloc[inside]).argmin()]
            window = snps.iloc[max(center - _SNPS_EACH_SIDE, 0) : center + _SNPS_EACH_SIDE + 1]
            calls = block_calls(study.store, window, normals)
            linkage = np.array([[r_squared(x, y) for y in calls] for x in calls])
            shown = pd.DataFrame(columns=["node", "layer", "parent", "p_value"])
            if nodes is not None:
                shown = _with_ancestors(nodes, window, snps.get(tests.ranking))
            yield locus, window.reset_index(drop=True), shown, linkage


def draw_loci(study: Study) -> Parts:
    for locus, snps, nodes, linkage in best_loci(study):
        with styled():
            figure = draw_locus(locus, snps, nodes, linkage)
            yield LOCUS_FIGURES, (file_name(locus.rank, locus.name), figure)
