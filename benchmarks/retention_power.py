"""The haplotype test against `loh` and against knowing every kept haplotype, on real haplotypes.

Normals are mosaics of a reference panel; tumors and switch errors are simulated.
"""

import numpy as np
import pandas as pd

from common import common_snps_of, panel_parser, show
from pairgwas.cohort.counts import nine_counts
from pairgwas.model.calibration import estimate_tau, guard_against_errors
from pairgwas.model.mle import fit_mle
from pairgwas.retention.scan import encode, scan_patients
from pairgwas.retention.statistics import retention_tests
from pairgwas.simulate.calling import Calling, call_genotypes, reported_phase
from pairgwas.simulate.losses import draw_losses, favor_alt, kept_haplotypes
from pairgwas.simulate.mosaics import Reference, draw_mosaics
from pairgwas.store.packing import FIRST_HAS_A

PAIRS, ODDS, LOH = 807, 3, 0.4
# Bias, the chance of a switch at each heterozygote, and the lowest purity.
SETTINGS = [(0.0, 0.02, 0.3), (0.3, 0.02, 0.3), (0.6, 0.02, 0.3), (0.3, 0.1, 0.3), (0.3, 0.02, 0.5)]


def replicate(
    reference: Reference, bias: float, switch_error: float, lowest_purity: float, seed: int
) -> dict[str, float]:
    """Each test's chi-square at the causal SNP, after its own correction for bias."""
    random, positions = np.random.default_rng(seed), reference.sites["pos"].to_numpy()
    alleles, causal = (
        draw_mosaics(reference, PAIRS, random),
        random.choice(np.flatnonzero(reference.maf >= 0.2)),
    )
    losses = draw_losses(np.full(PAIRS, LOH), positions[0], positions[-1], random)
    losses = favor_alt(losses, positions[causal], alleles[causal], ODDS, random)
    kept, purity = (
        kept_haplotypes(losses, positions, PAIRS),
        random.uniform(lowest_purity, 1, PAIRS),
    )
    normals, tumors, _ = call_genotypes(alleles, kept, purity, Calling(bias=bias), random)

    counts = nine_counts(normals, tumors)
    lrt = fit_mle(counts, "loh", in_full=False)["lrt"].to_numpy()
    statistic, information = guard_against_errors(counts, lrt)
    tau = estimate_tau(statistic, information)
    phase = FIRST_HAS_A + reported_phase(alleles, np.zeros(PAIRS, bool), switch_error, random)
    scan = scan_patients(encode(normals, tumors, phase), np.ones_like(positions), positions)
    tests, _ = retention_tests(scan.sums, np.zeros(len(positions), bool))
    choosing = (kept[causal] >= 0) & (alleles[causal].sum(axis=1) == 1)
    d = 2.0 * alleles[causal, choosing, kept[causal, choosing]] - 1
    return {
        "loh_tau": tau,
        "loh": statistic[causal] / (1 + tau**2 * information[causal]),
        "haplotype_test": tests["retention_chi_square"][causal],
        "all_knowing": d.sum() ** 2 / len(d),
    }


def main() -> None:
    parser = panel_parser(__doc__)
    parser.add_argument("--replicates", type=int, default=40)
    options = parser.parse_args()
    reference = common_snps_of(options)
    means = [
        pd.DataFrame(replicate(reference, *own, seed) for seed in range(options.replicates)).mean()
        for own in SETTINGS
    ]
    table = pd.DataFrame(SETTINGS, columns=["bias", "switches", "lowest_purity"]).join(
        pd.DataFrame(means)
    )
    table["times_loh"] = table["haplotype_test"] / table["loh"]
    table["share_of_all_knowing"] = table["haplotype_test"] / table["all_knowing"]
    show("retention_power", table)


if __name__ == "__main__":
    main()
