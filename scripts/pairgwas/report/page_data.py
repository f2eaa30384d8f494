"""The data that a study's report ships: what its tables, its Manhattan plot and its loci need."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pairgwas.association.sets.outputs import GENES
from pairgwas.association.sets.ranking import SIGNIFICANT_Q, ranking_p
from pairgwas.association.signals.outputs import ABSENT_GENES, CREDIBLE_SETS, POWER_RECORD, SIGNALS
from pairgwas.association.strata.outputs import LEVEL_SIGNALS
from pairgwas.association.untyped.merging import with_notable
from pairgwas.core.threads import in_threads
from pairgwas.imbalance.outputs import LOH_FREQUENCY
from pairgwas.io.annotation.outputs import OTHER_GENES
from pairgwas.io.store.sites import position_of
from pairgwas.io.study import Study
from pairgwas.published.forest.outputs import HITS, NODES, THRESHOLDS
from pairgwas.qc.outputs import SNPS
from pairgwas.report.names import HEADINGS
from pairgwas.report.shipping import by_column, chromosome_blob, overview, packed_json
from pairgwas.report.verdict import case_control
from pairgwas.report.words import MARKS

_NODE_COLUMNS = ["node", "pos", "layer", "parent", "site"]
_HIT_COLUMNS = ["node", "chrom", "pos", "start", "end", "layer", "n_snps", "p_value", "p_adjusted"]
_HIT_COLUMNS += case_control.EFFECT_COLUMNS
_IMBALANCE_BINS = 1500


def _imbalance(bins: pd.DataFrame) -> pd.DataFrame:
    bins = bins.assign(pos=(bins["start"] + bins["end"]) // 2, share=bins["loh_frequency"])
    joined = bins.groupby(["chrom", bins.index // (len(bins) // _IMBALANCE_BINS + 1)])
    return joined[["pos", "share"]].mean().round(3).reset_index("chrom")


def findings_data(genes: pd.DataFrame, signals: pd.DataFrame, snps: pd.DataFrame) -> dict[str, Any]:
    """What a study and a pool of studies both show."""
    shown = genes.drop(columns=["lead_site", "retention_p", "growth_needed"], errors="ignore")
    return {
        "genes": by_column(shown.assign(lead_pos=position_of(genes["lead_site"]))),
        "signals": by_column(signals.drop(columns="site")),
        "overview": overview(snps),
    }


def blobs_of(
    data: dict[str, Any], chromosomes: Iterable[tuple[int, str]], rare: dict[str, Any] | None
) -> dict[str, str]:
    """`rare` is the section on second hits, if there is one."""
    data = data | ({"rare": rare["data"]} if rare else {})
    data = data | {"headings": HEADINGS, "significantQ": SIGNIFICANT_Q, "marks": MARKS}
    return {"study": packed_json(data)} | {f"chr{chrom}": blob for chrom, blob in chromosomes}


def study_blobs(study: Study, stride: int, rare: dict[str, Any] | None) -> dict[str, str]:
    data: dict[str, Any] = {}
    wanted = pd.Index([], "int64")
    if GENES in study:
        genes, signals, credible = (study.load(table) for table in (GENES, SIGNALS, CREDIBLE_SETS))
        wanted = pd.Index(pd.concat([genes["lead_site"], credible["site"], signals["site"]]))
        snps = with_notable(study, ranking_p(study, "snp", "chrom", "pos"), wanted)
        data = findings_data(genes, signals, snps) | {
            "credible": by_column(credible.drop(columns="site")),
            "absent": by_column(study.load(ABSENT_GENES)),
            "elsewhere": by_column(study.load(OTHER_GENES)),
            "level": study.record(POWER_RECORD)["snp_level"],
        }
        if LEVEL_SIGNALS in study:
            data["groups"] = by_column(study.load(LEVEL_SIGNALS))
        if LOH_FREQUENCY in study:
            data["imbalance"] = by_column(_imbalance(study.load(LOH_FREQUENCY)))
    else:
        snps = study.load(SNPS, ["snp", "chrom", "pos"])
        nodes = study.load(NODES, ["node", "chrom", "pos", "p_value"])
        nodes = nodes.rename(columns={"node": "snp", "p_value": "p"})
        data["overview"] = overview(nodes.sort_values(["chrom", "pos"]))
    if HITS in study:
        hits = case_control.best_of_each_tree(case_control.hits_with_effects(study))
        data["hits"] = by_column(hits[_HIT_COLUMNS])
        data["phenotypeLevel"] = study.load(THRESHOLDS)["threshold"].iloc[-1]

    def blob(chromosome: tuple[Any, pd.DataFrame]) -> tuple[int, str]:
        chrom, columns = chromosome[0], _NODE_COLUMNS + ["p_value"] * (HITS in study)
        nodes = study.load(NODES, columns, chrom) if NODES in study else None
        return chrom, chromosome_blob(chromosome[1], nodes, wanted, stride)

    return blobs_of(data, in_threads(blob, snps.groupby("chrom")), rare)
