"""Merge the segments' posteriors and the SNPs' p-values into ranked genes, trees or domains."""

import pandas as pd

from pairgwas.association.sets import outputs as out
from pairgwas.association.sets import ranking
from pairgwas.association.sets.layout import Layout, load_layouts, with_untyped_members
from pairgwas.association.sets.posteriors.engines import LOG_BF, exact_posteriors, with_chains
from pairgwas.association.sets.ranking import combine_tests, rank, score_sets, tests_of
from pairgwas.association.sets.segments import snp_names
from pairgwas.association.untyped.merging import with_untyped
from pairgwas.io.annotation.gene_loci import overlapping_genes
from pairgwas.io.annotation.outputs import GENE_LOCI
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.published.paired.outputs import EVIDENCE
from pairgwas.published.paired.priors import Priors

_TOP = 10


def _listings(layout: Layout, names: pd.Series) -> Parts:
    """The segments, and their SNPs. A SNP in two genes gets the chains of the first."""
    members = layout.members[layout.members["segment"] >= 0]
    unlinked = members[members["unlinked"]]
    segments = layout.segments.join(layout.sets["gene"], on="set").drop(columns="set")
    segments["snps"] = snp_names(members["segment"], members["site"], names)
    segments["loh_snps"] = snp_names(unlinked["segment"], unlinked["site"], names)
    yield out.SEGMENTS, segments
    members = members.join(segments[["gene", "chrom", "start", "end"]], on="segment")
    yield out.SEGMENT_SNPS, members.join(names, on="site")[list(out.SEGMENT_SNPS.columns)]
    singles = members.drop_duplicates("site").set_index("site").sort_index()
    yield out.SINGLES, singles.reindex(columns=out.SINGLE_COLUMNS)


def _tested_genes(
    study: Study, chrom: int, layout: Layout, snps: pd.DataFrame, tests: ranking.Tests
) -> pd.DataFrame:
    snps = with_untyped(study, chrom, snps[["snp", *tests.names]])
    return combine_tests(
        layout.sets, with_untyped_members(layout.sets, layout.members, snps), snps, tests
    )


def genes_by_p_value(study: Study) -> pd.DataFrame:
    """The ranking without the posteriors, which need not be waited for; with each gene's `set`."""
    tests = tests_of(study)
    layouts = load_layouts(study, "genes", tests.tables, ["snp", *tests.names])
    parts = (_tested_genes(study, chrom, layout, snps, tests) for chrom, layout, snps in layouts)
    return rank((part.reset_index(names="set") for part in parts), tests)


def rank_genes(study: Study, priors: Priors) -> Parts:
    tests, scored, sizes = tests_of(study), [], []
    tables, columns = [*tests.tables, EVIDENCE], ["snp", *tests.names, *LOG_BF]
    for chrom, layout, snps in load_layouts(study, "genes", tables, columns):
        layout = exact_posteriors(layout, snps, priors)
        if out.SAMPLED_SEGMENTS in study:
            chains = (out.SAMPLED_SEGMENTS, out.SAMPLED_MEMBERS)
            layout = with_chains(layout, *(study.load(table, chrom=chrom) for table in chains))
        effects = study.load(out.GENE_EFFECTS, ["set", *out.GENE_EFFECT], chrom).set_index("set")
        tested = _tested_genes(study, chrom, layout, snps, tests)
        scored.append(
            ranking.with_posteriors(tested, layout.segments.assign(n_segments=1)).join(effects)
        )
        sizes.append(layout.segments["n_snps"])
        yield from _listings(layout, snps["snp"])
    genes = rank(scored, tests)
    yield out.GENES, genes
    yield from zip(out.PAPER_TABLES, _paper_tables(genes, pd.concat(sizes)), strict=True)


def rank_regions(study: Study, kind: str, priors: Priors) -> Parts:
    tests, parts = tests_of(study), []
    tables, columns = [*tests.tables, EVIDENCE], ["snp", *tests.names, *LOG_BF]
    for _, layout, snps in load_layouts(study, kind, tables, columns):
        scored = score_sets(exact_posteriors(layout, snps, priors), snps, tests)
        if kind == "trees":
            # Trees interleave, so their bounds do not say which SNPs they hold.
            scored["snps"] = snp_names(layout.members["set"], layout.members["site"], snps["snp"])
        parts.append(scored)
    ranked = out.TREES if kind == "trees" else out.DOMAINS
    regions = ranking.held_to_signals(study, rank(parts, tests))
    yield ranked, regions.assign(genes=overlapping_genes(regions, study.load(GENE_LOCI)))


def _summary(name: str, values: pd.Series) -> dict[str, object]:
    low = {"min": values.min(), "q1": values.quantile(0.25), "median": values.median()}
    high = {"mean": values.mean(), "q3": values.quantile(0.75), "max": values.max()}
    return {"summary": name, "n": len(values), **low, **high}


def _paper_tables(genes: pd.DataFrame, segment_sizes: pd.Series) -> list[pd.DataFrame]:
    """This study's versions of Tables 2 to 5 of Bu et al. (2025)."""
    sizes = _summary("snps_per_gene", genes["n_snps"]), _summary("gene_length", genes["length"])
    scores = "published_single", "published_multi"
    best = (ranking.best_by(genes, by)[["gene", "chrom", by, "q_value"]][:_TOP] for by in scores)
    return [pd.DataFrame(sizes), pd.DataFrame([_summary("snps_per_segment", segment_sizes)]), *best]
