import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from pairgwas.inputs.refflat import read_refflat
from pairgwas.sets.layout import Layout
from pairgwas.sets.loci import gene_loci, overlapping_genes
from pairgwas.sets.pathways import rank_pathways, snps_of_genes
from pairgwas.sets.posteriors import exact_posteriors
from pairgwas.sets.ranking import best_by, combine_tests, rank, score_sets
from pairgwas.sets.segments import cut_into_segments, members_within
from pairgwas.sets.thinning import thin_segments
from support import plain
from support.genotypes import build_store, write
from support.simulated import analyze
from support.studies import simulate


def loci_of(tmp_path, *transcripts):
    lines = ["{}\tid\t{}\t+\t{}\t{}\t0\t0\t1\t0,\t0,\n".format(*own) for own in transcripts]
    return gene_loci(read_refflat(write(tmp_path / "r.txt", "".join(lines)), "hg19"), 1000)


def test_loci_are_unions_of_overlapping_transcripts(tmp_path):
    loci = loci_of(
        tmp_path,
        ("A", "chr1", 5000, 7000),
        ("A", "chr1", 6000, 9000),
        ("A", "chr1", 130_000_000, 130_001_000),
        ("A", "chr6_cox_hap2", 5000, 7000),
        ("NA", "1", 5000, 9000),
    )
    assert loci.to_numpy().tolist() == [
        ["A", 1, 4001, 10_000, 4000],
        ["NA", 1, 4001, 10_000, 4000],
        ["A", 1, 129_999_001, 130_002_000, 1000],
    ]
    regions = pd.DataFrame({"chrom": [1, 1, 2], "start": [10_000, 10_001, 1], "end": 20_000})
    assert overlapping_genes(regions, loci).fillna("").tolist() == ["A,NA", "", ""]


def test_a_snp_is_in_at_1000_bases_and_out_at_1001(tmp_path):
    loci = loci_of(tmp_path, ("A", "chr1", 5000, 7000))  # its bases are 5001 to 7000
    snps = pd.DataFrame({"chrom": 1, "pos": [4000, 4001, 8000, 8001]})
    assert members_within(loci, snps).snp.tolist() == [1, 2]


@pytest.mark.parametrize("length", [1, 32_000, 32_001, 96_000, 100_003])
def test_segments_are_the_fewest_even_cuts(length):
    locus = pd.DataFrame({"chrom": [1], "start": 501, "end": 500 + length})
    snps = pd.DataFrame({"chrom": 1, "pos": np.arange(501, 501 + length)})
    segments, members = cut_into_segments(locus, members_within(locus, snps), snps, 32_000, 1)
    assert len(segments) == np.ceil(length / 32_000)
    assert segments.n_snps.tolist() == (segments.end - segments.start + 1).tolist()
    assert segments.n_snps.max() - segments.n_snps.min() <= 1
    assert snps.pos.groupby(members.segment).min().tolist() == segments.start.tolist()


def test_thinning_matches_a_plain_greedy_choice(tmp_path):
    simulate(tmp_path / "s", "--chromosomes", 1, "--no-calls", 0.03, "--spacing", 2000)
    store, normals = build_store(tmp_path, vcf=[tmp_path / "s/cohort.vcf.gz"]), np.arange(240)
    calls = pd.DataFrame(store.calls(1, np.arange(2400), normals).T).replace(3, np.nan)
    snps = store.sites(1).assign(chrom=1, row=range(2400), maf=0.5 - (calls.mean() / 2 - 0.5).abs())
    loci = gene_loci(read_refflat(str(tmp_path / "s/refFlat.txt"), "hg19"), 1000)
    _, members = cut_into_segments(loci, members_within(loci, snps), snps, 32_000, 1)
    thinned = thin_segments(store, normals, snps, members, 0.5)
    assert 0.2 < thinned.unlinked.mean() < 0.8
    for _, own in thinned.groupby("segment"):
        r2, kept = calls[own.snp].corr().fillna(0) ** 2, []
        for snp in sorted(own.snp, key=lambda snp: -snps.maf[snp]):
            kept += [snp] if (r2.loc[snp, kept] < 0.5 - 1e-12).all() else []
        assert sorted(kept) == own.snp[own.unlinked].tolist()


def test_scores_of_genes_and_pathways_by_hand(priors):
    loci = pd.DataFrame(
        {"gene": list("ABC"), "chrom": 1, "start": [1, 25, 90], "end": [40, 50, 99]}
    )
    factors = np.array([9, 2, 0.5, 4])
    snps = pd.DataFrame({"snp": list("wxyz"), "chrom": 1, "pos": [5, 9, 30, 45]}).assign(
        loh_p=[0.001, 0.3, 0.5, 0.04], retention_p=[0.2, 1e-4, np.nan, 0.9]
    )
    snps["loh_log_bf"] = snps["published_log_bf"] = np.log(factors)
    segments, members = cut_into_segments(loci, members_within(loci, snps), snps, 26, 2)
    members["unlinked"] = [True, False, False, True, True]
    segments, _ = exact_posteriors(Layout(loci, segments, members), snps, priors)
    genes = rank([score_sets(loci, members, segments, snps)])
    assert genes.gene.tolist() == ["A", "B"]
    best, single = genes.iloc[0], expit(logit(0.26) + np.log(factors))
    assert (best.n_snps, best.n_segments, best.lead_snp, best.n_supporting) == (3, 1, "x", 2)
    assert best.p_value == pytest.approx(plain.simes([0.001, 0.3, 0.5, 0.2, 1e-4]))
    assert (best.loh_p, best.retention_p, best.q_value) == pytest.approx((0.003, 2e-4, 0.001))
    assert (best.loh_single, best.published_single) == pytest.approx((single[0], single[:2].mean()))
    odds = 0.25 * ((0.9 * factors + 0.1) / (0.1 * factors + 0.9))[:2].prod()
    assert best.published_multi == pytest.approx(odds / (1 + odds))

    listed = {"both": ["B", "A", "C", "1-Mar"], "none": ["C"]}
    in_genes = snps_of_genes(Layout(loci, segments, members), snps)
    named = segments.drop(columns="set").assign(gene=loci.gene[segments.set].array)
    pathways = rank_pathways(listed, [in_genes], named)
    [row] = pathways.itertuples()
    assert (row.n_listed, row.n_genes, row.n_snps, row.lead_gene) == (4, 2, 4, "A")
    assert (row.p_value, row.published_multi) == pytest.approx((7e-4, best.published_multi))


def test_posteriors_that_tie_are_ordered_by_their_odds():
    genes = pd.DataFrame({"loh_multi": [1, 0.9999, 0.9], "loh_multi_log_odds": [8, 12, 20]})
    assert best_by(genes, "loh_multi").index.tolist() == [1, 0, 2]


def test_pathways_and_domains_hold_their_level_over_20_null_cohorts():
    pooled = {"pathways": [], "domains": []}
    for seed in range(20):
        study = analyze(seed % 2 == 0, pairs=400, snps=16_000, chromosomes=4, loh=0.4, seed=seed)
        loci, snps, random = study.loci, study.snps, np.random.default_rng(seed)
        listed = {str(i): random.choice(loci.gene, random.integers(5, 60)) for i in range(100)}
        in_genes = members_within(loci, snps)
        own = [
            in_genes[loci.gene.isin(genes).to_numpy()[in_genes.set]] for genes in listed.values()
        ]
        members = pd.concat(m.assign(set=i) for i, m in enumerate(own)).drop_duplicates()
        pooled["pathways"] += combine_tests(
            pd.DataFrame(index=range(100)), members, snps
        ).p_value.tolist()
        starts = [
            (chrom, start) for chrom in range(1, 5) for start in range(1, 25_000_000, 800_000)
        ]
        domains = pd.DataFrame(starts, columns=["chrom", "start"]).eval("end = start + 799_999")
        pooled["domains"] += combine_tests(
            domains, members_within(domains, snps), snps
        ).p_value.tolist()
    for kind, p in pooled.items():
        print(f"{kind}: {np.mean(np.array(p) < 0.05):.2%} of {len(p)} under 0.05")
        assert np.mean(np.array(p) < 0.05) <= 0.065
