"""Second hits against the truth of a simulated cohort, from its VCF."""

import gzip
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pairgwas.association.second_hits import outputs as out
from pairgwas.association.second_hits.sign_test import CLEAR
from pairgwas.association.sets.outputs import SNP_TABLE
from pairgwas.cli import main
from pairgwas.core.errors import InputError
from pairgwas.report.outputs import REPORT
from support.studies import call, read
from trials.second_hits import analyze, fishers_sides, found_and_wrong, simulate, trial

MIMICS = {"blood_clones": 2, "leaked_drivers": 1, "paralog_genes": 2, "false_carriers": 60}
MIMICS |= {"tumor_in_normal": 0.3, "leaky_normals": 0.2}
SMALL = {"pairs": 80, "snps": 1500, "chromosomes": 2, "rare_variants": 1200}
SMALL |= {"second_hits": 1, "carriers": 30, "hit_odds": 50, "multiallelic": 0.2}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    sizes = {"pairs": 400, "snps": 4000, "chromosomes": 4, "rare_variants": 12_000}
    hits = {"second_hits": 2, "carriers": 40, "founder": 0.6, "hit_odds": 20, "hits_in_mimics": 0}
    return trial(tmp_path_factory.mktemp("rare") / "cohort", **sizes, **hits, **MIMICS)


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return trial(tmp_path_factory.mktemp("rare") / "small", **SMALL)


def test_the_planted_genes_are_the_only_findings(cohort):
    assert cohort.significant == cohort.planted("second hit")
    best = cohort.genes.drop_duplicates("gene").head(2)
    assert set(best["mask"]) == {"truncating"}
    assert ((best.odds_low < 20) & (best.odds_high > 20) & (best.odds_low > 2)).all()


def test_no_somatic_driver_is_tested_as_a_germline_variant(cohort):
    in_drivers = cohort.carriers[cohort.carriers.gene.isin(cohort.planted("tumor in normal"))]
    tested = in_drivers.groupby("origin").tested.agg(["size", "mean"])
    assert tested["size"]["tumor in normal"] > 15 and tested["mean"]["tumor in normal"] == 0
    assert tested["mean"]["germline"] > 0.6


def test_a_founders_allele_is_kept_and_its_passengers_are_one_finding_with_it(cohort):
    planted = cohort.carriers[cohort.carriers.gene.isin(cohort.planted("second hit"))]
    assert planted.groupby(["chrom", "pos"]).size().nlargest(2).min() >= 20  # 2.5% of the alleles
    passengers = cohort.genes[cohort.genes.gene.isin(cohort.planted("passenger"))]
    strong = passengers[passengers.p_value < 0.01]
    assert len(strong) >= 2
    assert set(strong.shares_carriers_with) <= cohort.planted("second hit")


def test_more_imbalances_are_found_than_by_fishers_test_and_fewer_calls_are_wrong(cohort):
    carriers = cohort.carriers.query("origin == 'germline'")
    ours = found_and_wrong(np.sign(carriers.d) * (carriers.d.abs() > CLEAR), carriers.side)
    fishers = found_and_wrong(fishers_sides(carriers), carriers.side)
    print(ours, fishers)
    assert ours[0] > 0.7 > 1.5 * fishers[0]
    assert ours[1] < 0.025 < fishers[1]
    for low, high in ((0.05, 0.4), (0.4, 0.8), (0.8, 0.99)):
        some = carriers[carriers.p_kept.between(low, high) & carriers.tested]
        assert (some.side == 1).mean() == pytest.approx(some.p_kept.mean(), abs=0.08)


def test_null_genes_hold_their_level_and_the_control_is_even(cohort):
    null = cohort.genes[~cohort.genes.gene.isin(cohort.truth.gene) & (cohort.genes.information > 1)]
    assert len(null) > 800
    assert 0.9 < (null.score**2 / null.information).mean() < 1.12
    assert 0.005 < (null.p_value < 0.05).mean() <= 0.05
    carriers = cohort.carriers[~cohort.carriers.gene.isin(cohort.truth.gene)]
    indels = carriers.d[carriers.ref.str.len() != carriers.alt.str.len()]
    assert abs(indels.mean()) < 3 * indels.sem() < 0.1
    record = cohort.study.record(out.RARE_RECORD)
    assert (record["control"], record["control_p"] > 0.01) == ("synonymous", True)
    assert record["long_indel_share"] < record["snv_share"] - 0.04


def test_what_passes_for_a_second_hit_is_named_with_its_cause(cohort):
    named = read(cohort.study.folder / "rare_artifacts.tsv").set_index("gene").likely_cause
    for kind, cause in zip(("blood clone", "tumor in normal", "paralog"), out.CAUSES, strict=True):
        assert set(named[list(cohort.planted(kind))]) == {cause}
        # Taken at their word, these carriers would make a finding.
        false = cohort.carriers[cohort.carriers.origin == kind]
        toward_alt = false.tumor_alt > 0.85 * false.tumor_ref
        assert (
            kind == "tumor in normal" or stats.binomtest(toward_alt.sum(), len(false)).pvalue < 1e-6
        )
        assert false.d.abs().gt(CLEAR).mean() < 0.1


def test_true_carriers_stay_testable_in_a_gene_with_clones(tmp_path):
    options = {"pairs": 250, "snps": 1500, "chromosomes": 1, "rare_variants": 1500}
    options |= {"blood_clones": 1, "false_carriers": 60, "hits_in_mimics": 1}
    found = trial(tmp_path / "cohort", **options, carriers=35, true_carriers=35, hit_odds=50)
    [gene] = found.planted("blood clone")
    assert found.significant == {gene}
    assert found.genes.odds[0] > 3
    assert found.study.load(out.ARTIFACTS).set_index("gene").likely_cause[gene] == out.CAUSES[0]


def carriers_of(folder):
    return read(folder / "private/carriers.tsv.gz").drop(columns="population_af")


def rerun_on(small, tmp_path, vcfs):
    return analyze(
        tmp_path / "results", small.config | {"genotypes": {"vcf": list(map(str, vcfs))}}
    )


def test_split_records_in_files_of_each_tissue_give_the_same_carriers(small, tmp_path):
    if not shutil.which("bcftools"):
        pytest.skip("needs bcftools")
    pairs, vcf = read(small.config["pairs"]), small.config["genotypes"]["vcf"]
    call("bcftools", "norm", "-m-", "-o", tmp_path / "split.vcf", vcf)
    for tissue, source in (("normal", vcf), ("tumor", tmp_path / "split.vcf")):
        names = ",".join(pairs[tissue])
        call("bcftools", "view", "-s", names, "-o", tmp_path / f"{tissue}s.vcf.gz", source)
    study = rerun_on(small, tmp_path, [tmp_path / "normals.vcf.gz", tmp_path / "tumors.vcf.gz"])
    expected, found = carriers_of(small.study.folder), carriers_of(study.folder)
    assert (expected.ref.str.len() > 1).sum() > 20
    pd.testing.assert_frame_equal(found.loc[:, :"tumor_alt"], expected.loc[:, :"tumor_alt"])
    assert study.load(out.GENE_TESTS).gene[0] in small.planted("second hit")


def test_the_normal_decides_who_carries_and_a_failed_record_is_listed(small, tmp_path):
    [gene], pairs = small.planted("second hit"), read(small.config["pairs"])
    planted = small.carriers.query("gene == @gene and consequence == 'truncating' and tested")
    failed = (
        planted.drop_duplicates("pos", keep=False).query("ref.str.len() == alt.str.len()").iloc[0]
    )
    with gzip.open(small.config["genotypes"]["vcf"], "rt") as file:
        lines = [line.rstrip("\n").split("\t") for line in file]
    tumors = [
        i
        for line in lines
        if line[0] == "#CHROM"
        for i, name in enumerate(line)
        if name in set(pairs.tumor)
    ]
    for line in (line for line in lines if line[0][0] != "#" and f"|{gene}|" in line[7]):
        line[6] = "LowQual" if int(line[1]) == failed.pos else line[6]
        for column in tumors:
            line[column] = ["./.", "1/1", "0/0"][column % 3] + line[column][3:]
    (tmp_path / "edited.vcf").write_text("".join("\t".join(line) + "\n" for line in lines))
    study = rerun_on(small, tmp_path, [tmp_path / "edited.vcf"])
    expected = carriers_of(small.study.folder).query("gene == @gene and pos != @failed.pos")
    found = carriers_of(study.folder).query("gene == @gene")
    np.testing.assert_array_equal(found.loc[:, :"tumor_alt"], expected.loc[:, :"tumor_alt"])
    left_out = read(study.folder / "private/rare_variants_left_out.tsv")
    assert left_out.reason[left_out.pos == failed.pos].tolist() == ["failed FILTER"]
    assert study.record(out.RARE_RECORD)["n_failed_filter"] == 1


def test_allele_counts_give_the_snvs_of_the_vcf(tmp_path):
    options = SMALL | {"annotation": "regenie", "multiallelic": 0, "pairs": 50, "carriers": 25}
    config = simulate(tmp_path / "vcf", **options)
    from_vcf = carriers_of(analyze(tmp_path / "a", config).folder)
    from_counts = carriers_of(
        analyze(tmp_path / "b", simulate(tmp_path / "c", **options, format="gatk")).folder
    )
    snvs = from_vcf[from_vcf.ref.str.len() == from_vcf.alt.str.len()]
    both = snvs.merge(from_counts, on=list(snvs.loc[:, :"tumor_alt"]))
    assert len(both) > 0.95 * max(len(snvs), len(from_counts)) > 500
    assert (both.p_kept_x - both.p_kept_y).abs().mean() < 0.01

    annotations = Path(config["rare"]["annotations"])
    moved = re.sub(r":(\d+):", lambda m: f":{int(m[1]) + 1}:", annotations.read_text())
    annotations.write_text(moved)
    with pytest.raises(InputError, match=r"are among its|REF differs"):
        analyze(tmp_path / "d", config)


def test_without_the_haplotype_test_the_reads_alone_decide(small, tmp_path):
    genes = analyze(tmp_path, small.config | {"phase": "none"}).load(out.GENE_TESTS)
    assert genes.gene[0] == small.genes.gene[0]
    assert 3 < genes.n_kept[0] <= small.genes.n_kept[0] + 1


def test_a_study_of_common_snps_has_nothing_of_it(tmp_path):
    config = simulate(tmp_path / "cohort", pairs=40, snps=3000, chromosomes=2, tumor_ref_bias=0)
    study = analyze(tmp_path / "results", config, [REPORT])
    assert study.load(out.RARE_RECORD).empty
    files = [path for path in study.folder.rglob("*") if "work" not in path.parts]
    assert [path.name for path in files if re.search("rare|carrier", path.name)] == []
    assert not (study.folder / "private/excluded_snps.tsv.gz").exists()
    assert "second hit" not in (study.folder / "report.html").read_text().lower()


def test_levels_and_pathways_are_sums_of_their_carriers(tmp_path):
    options = {"pairs": 300, "snps": 1500, "chromosomes": 1, "rare_variants": 2500}
    options |= {"second_hits": 1, "carriers": 90, "hit_odds": 50, "subtype": 0.5}
    config = simulate(tmp_path / "cohort", **options)
    [gene] = read(tmp_path / "cohort/truth/second_hits.tsv").gene
    others = (
        read(tmp_path / "cohort/truth/carriers.tsv.gz")
        .query("gene != @gene")
        .gene.dropna()
        .unique()
    )
    sets = {"with": [gene, *others[:9]], "without": others[:9], "unknown": ["NOSUCH1"]}
    gmt = tmp_path / "sets.gmt"
    gmt.write_text("".join("\t".join([name, "na", *genes]) + "\n" for name, genes in sets.items()))
    config |= {"covariates": str(tmp_path / "cohort/covariates.tsv"), "strata": ["subtype"]}
    study = analyze(
        tmp_path / "results", config | {"sets": {"pathways": str(gmt)}}, [out.LEVEL_TESTS]
    )

    levels = read(study.folder / "strata/rare_genes.tsv.gz")
    a, b = levels.query("gene == @gene and mask == 'truncating'").sort_values("level").itertuples()
    assert (a.q_value < 1e-4, b.p_value > 0.05, a.heterogeneity_p < 0.01) == (True, True, True)
    whole = read(study.folder / "rare_genes.tsv").set_index(["gene", "mask"]).carriers
    rest = (whole - levels.groupby(["gene", "mask"]).carriers.sum()).dropna()
    assert (levels.carriers.min(), rest.isin([1, 2]).any(), (rest == 0).any()) == (3, False, True)

    pathways = read(study.folder / "sets/rare_pathways.tsv").set_index(["pathway", "mask"])
    carriers = read(study.folder / "private/carriers.tsv.gz").query(
        "tested and consequence != 'synonymous'"
    )
    inside = carriers[carriers.gene.isin(sets["with"])]
    d = (
        (inside.p_kept - inside.p_lost)
        .groupby([inside.patient, inside.gene])
        .mean()
        .groupby("patient")
        .mean()
    )
    found = pathways.loc["with", "coding"]
    assert (found.carriers, found.lead_gene) == (len(d), gene)
    assert found.score == pytest.approx(d[d.abs() >= 0.15].sum(), abs=0.3)
    assert found.p_without_lead == pytest.approx(pathways.p_value["without", "coding"])
    assert "unknown" not in pathways.index


@pytest.mark.slow
def test_two_halves_pool_to_nearly_the_whole(cohort, tmp_path, capsys):
    pairs, halves = read(cohort.config["pairs"]), [tmp_path / "a", tmp_path / "b"]
    for start, folder in enumerate(halves):
        pairs[start::2].to_csv(f"{folder}.tsv", sep="\t", index=False)
        for shared in ("store", "work/samples.parquet", "work/checksums.*.parquet"):
            for path in cohort.study.folder.glob(f"private/{shared}"):
                link = folder / path.relative_to(cohort.study.folder)
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(path)
        config = cohort.config | {"name": folder.name, "pairs": f"{folder}.tsv"}
        analyze(folder, config, [SNP_TABLE, REPORT])
        shutil.rmtree(folder / "private")
    assert main(["meta", *map(str, halves), "--out", str(tmp_path / "pool")]) == 0
    pooled = read(tmp_path / "pool/rare_genes.tsv")
    assert set(pooled.gene[pooled.q_value < 0.05]) == cohort.planted("second hit")
    key = ["gene", "mask"]
    both = pooled.head(2).merge(cohort.genes, on=key)
    assert np.log(both.p_value_x).tolist() == pytest.approx(
        np.log(both.p_value_y).tolist(), rel=0.2
    )
    by_study = read(tmp_path / "pool/rare_gene_studies.tsv").groupby(key).carriers.sum()
    assert pooled.set_index(key).carriers[by_study.index].equals(by_study)
    null = pooled[~pooled.gene.isin(cohort.truth.gene) & (pooled.n_studies == 2)]
    assert 0.005 < (null.p_value < 0.05).mean() <= 0.05

    for folder in halves:
        (folder / "rare_genes.tsv").unlink()
    assert main(["meta", *map(str, halves), "--out", str(tmp_path / "pool")]) == 0
    assert not (tmp_path / "pool/rare_genes.tsv").exists()
