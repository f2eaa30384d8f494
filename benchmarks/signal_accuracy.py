"""Signals against the truth of simulated cohorts: intervals, credible sets, counts and power."""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd

from common import show
from pairgwas.simulate.cohort import Cohort
from pairgwas.simulate.nulls import NULLS, SIGNAL_NULLS
from pairgwas.simulate.settings import CohortSettings
from pairgwas.simulate.trials import trial

# Many planted genes to a cohort are cheaper. One alone shows how often a false signal joins it.
_MANY = {"snps": 8400, "chromosomes": 12, "planted": 12}
_ALONE = {"snps": 3000, "chromosomes": 3, "planted": 1, "pairs": 500}
_SHARES, _LOSSES, _EXOMES = NULLS["probe offsets"], NULLS["plain"], SIGNAL_NULLS["exomes"]
DESIGNS = {
    "calls, odds 3": _SHARES.changed(**_MANY, odds=3),
    "calls, odds 9": _SHARES.changed(**_MANY, odds=9),
    "calls, odds 1.5": _SHARES.changed(**_MANY, odds=1.5, pairs=3000),
    "losses, odds 9": _LOSSES.changed(**_MANY, odds=9),
    "exome depths, odds 9": _EXOMES.changed(**_MANY, odds=9, pairs=400),
    "two SNPs, odds 3": _SHARES.changed(**_MANY, odds=3, causal=2, pairs=1200),
    "alone, odds 9": _SHARES.changed(**_ALONE, odds=9),
    "alone, at detectable_odds": _SHARES.changed(**_ALONE, odds=1),
}


def trials(settings: CohortSettings, n_planted: int) -> Iterator[pd.DataFrame]:
    for seed in range(100, 100 + n_planted // settings.planted):
        found = trial(Cohort(settings.changed(seed=seed)))
        if settings.odds == 1 and len(found):
            # The same seed plants the same SNP again, now with the odds that its gene was given.
            odds = min(found["detectable_odds"].item(), 1000)
            found = trial(Cohort(settings.changed(seed=seed, odds=odds)))
        yield found


def summarize(found: pd.DataFrame, n_causal: int) -> dict[str, float]:
    found = found.drop(columns="gene").astype(float)
    with_signal = found[found["n_near"] > 0]
    shares = ["snp_covered", "signal_covered", "in_set", "gene_found"]
    return {
        "n": len(found),
        "odds": np.exp(np.log(found["odds"]).mean()),
        **found[shares].mean(),
        "set_size": found["set_size"].median(),
        "right_number_nearby": (with_signal["n_near"] == n_causal).mean(),
        "none_too_many": (with_signal["n_beyond_planted"] <= 0).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planted", type=int, default=144, help="genes for each design")
    parser.add_argument("--design", choices=list(DESIGNS), action="append")
    options, rows = parser.parse_args(), []
    for name in options.design or DESIGNS:
        found = pd.concat(trials(DESIGNS[name], options.planted))
        rows.append({"design": name, **summarize(found, DESIGNS[name].causal)})
        show("signal_accuracy", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
