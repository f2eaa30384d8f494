"""A study's summary and checks, which open its report and end its run."""

import pandas as pd

from pairgwas.cohort.outputs import COHORT, PATIENTS
from pairgwas.findings.outputs import POWER_RECORD, SIGNALS
from pairgwas.forest.outputs import HITS, NODES, THRESHOLDS
from pairgwas.haplotypes.outputs import RETENTION, RETENTION_RECORD
from pairgwas.report import checks
from pairgwas.report.checks import Check
from pairgwas.report.summary import Summary, case_control_summary, paired_summary
from pairgwas.report.words import counted
from pairgwas.sets.outputs import CHAIN_COLUMNS, GENES, SAMPLED_SEGMENTS, SEGMENTS
from pairgwas.sets.ranking import tests_of
from pairgwas.study.study import Study

_UNCONFIRMED = (
    "Any hit here is unconfirmed. With phase: none, the ranking rests on each SNP's own calls,"
    " where a faulty probe looks like a favored allele. Remove that key from the config to rank"
    " by the haplotype test."
)
SPARSE = (
    "The genotype calls lie too far apart to measure a preference well. The p-values hold, but the"
    " odds are too near 1 and have no interval, and the study has less power than stated. Give"
    " read depths or BAF if you have them."
)
_NO_PCA = (
    "No PCA was run, because the SNPs span too little of the genome. Nobody was dropped for"
    " ancestry except by a label, so the cohort may mix ancestries."
)


def best_hits(study: Study) -> pd.DataFrame:
    """The best node of each tree with a hit, best first."""
    return study.load(HITS).drop_duplicates("tree", ignore_index=True)


def phenotype_summary(study: Study) -> Summary:
    threshold = study.load(THRESHOLDS)["threshold"].iloc[-1]
    return case_control_summary(best_hits(study), study.load(COHORT)["status"], threshold)


def summarize(study: Study) -> Summary:
    if GENES in study:
        genes = study.load(GENES, ["detectable_odds", "n_informative"])
        informative = study.record(POWER_RECORD)["median_informative"]
        summary = paired_summary(study.load(SIGNALS), genes, informative, RETENTION in study)
        if RETENTION not in study:
            summary.cautions.append(_UNCONFIRMED)
        elif study.record(RETENTION_RECORD)["is_sparse"]:
            summary.cautions.append(SPARSE)
    else:
        summary = phenotype_summary(study)
    patients = study.load(PATIENTS)
    if patients["PC1"].isna().all():
        summary.cautions.append(_NO_PCA)
    if "sex" in patients and (n := patients["sex_conflict"][patients["reason"] == ""].sum()):
        summary.cautions.append(
            f"For {counted(n, 'kept patient')}, the genotypes show another sex than your tables"
            " give, so the samples may be someone else's. The genotypes decided who was tested on"
            " X. See sex_conflict in private/patients.tsv."
        )
    return summary


def run_checks(study: Study) -> list[Check]:
    bias = Check("bias", "not run", "Only the haplotype test can tell a faulty probe from a hit.")
    chains = Check("chains", "not run", "This study needs no Markov chains.")
    if GENES in study:
        tests, findings = tests_of(study), study.load(SIGNALS)
        control = {"control_p"}.intersection(study.columns_of(tests.tables[-1]))
        snps = study.snps(tests.tables, ["chrom", "pos", tests.ranking, *control])
        snps = snps.rename(columns={tests.ranking: "p"})
    else:
        nodes, findings = study.load(NODES, ["chrom", "pos", "layer", "p_value"]), best_hits(study)
        snps = nodes[nodes["layer"] == 0].rename(columns={"p_value": "p"})
    if RETENTION in study:
        bias = checks.check_bias(study.record(RETENTION_RECORD), snps, findings)
    if SAMPLED_SEGMENTS in study:
        chains = checks.check_chains(study.load(SEGMENTS, CHAIN_COLUMNS))
    pairs = checks.check_pairs(study.load(PATIENTS))
    return [pairs, checks.check_calibration(snps, findings), bias, chains]
