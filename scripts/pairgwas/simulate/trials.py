"""Run a simulated cohort through the stages, and hold its signals against the truth."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pairgwas.findings.evidence import tested_snps
from pairgwas.findings.outputs import CREDIBLE_SETS, SIGNALS
from pairgwas.findings.selection import REACH
from pairgwas.findings.stages import find_signals
from pairgwas.runs import pipeline
from pairgwas.sets.genes import genes_by_p_value
from pairgwas.sets.outputs import GENE_EFFECTS
from pairgwas.sets.ranking import SIGNIFICANT_Q
from pairgwas.simulate.cohort import Cohort
from pairgwas.simulate.in_store import cohort_in_store


def _toward(allele: str, counted: str, row: Any) -> tuple[float, float, float]:
    """The odds and their interval for `allele`, from a row that has them for `counted`."""
    odds = np.array([row.odds, row.odds_low, row.odds_high], float)
    with np.errstate(divide="ignore"):
        return tuple(odds if allele == counted else 1 / odds[[0, 2, 1]])


def trial(cohort: Cohort) -> pd.DataFrame:
    """A row for each planted SNP that the filters keep. What a signal says may be missing."""
    with tempfile.TemporaryDirectory() as folder:
        study = cohort_in_store(Path(folder), cohort)
        pipeline.select(study, keep="all")
        pipeline.fit(study)
        pipeline.scan(study)
        pipeline.lay_out(study)
        study.write(find_signals(study))
        signals, credible = study.load(SIGNALS), study.load(CREDIBLE_SETS)
        genes = genes_by_p_value(study).merge(study.load(GENE_EFFECTS)).set_index("gene")
        snps = pd.concat(own for _, own in tested_snps(study)).set_index("snp")
    rows = []
    for planted in pd.DataFrame(cohort.planted).itertuples():
        if planted.snp not in snps.index:
            continue
        snp, gene = snps.loc[planted.snp], genes.loc[planted.gene]
        odds, low, high = _toward(planted.favored_allele, snp["effect_allele"], snp)
        on_chromosome = signals[signals["chrom"] == planted.chrom]
        near = on_chromosome[(on_chromosome["pos"] - planted.pos).abs() <= 2 * REACH]
        own = credible[credible["signal"].isin(near["signal"])]
        row = {
            "gene": planted.gene,
            "odds": odds,
            "snp_covered": np.nan if np.isnan(low) else low < planted.odds < high,
            "gene_found": gene["q_value"] < SIGNIFICANT_Q,
            "detectable_odds": gene["detectable_odds"],
            "n_near": len(near),
            "n_beyond_planted": len(signals) - len(cohort.planted),
        }
        if len(near):
            best = near.iloc[0]
            row |= {"in_set": planted.snp in own["snp"].tolist(), "set_size": len(own) / len(near)}
            if not np.isnan(best["odds_low"]):
                row["signal_covered"] = best["odds_low"] < planted.odds < best["odds_high"]
        rows.append(row)
    return pd.DataFrame(rows)
