"""Run the haplotype test on a simulated cohort, on plain arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pairgwas.association.snp_tests import haplotype_tests
from pairgwas.imbalance.evidence.allelic_data import AllelicSource
from pairgwas.imbalance.fitting import ChromosomeFit, fit_chromosome
from pairgwas.imbalance.phasing.phaser import phase
from pairgwas.io.store.fields import WHOLE_BAF
from pairgwas.simulate.cohort import Cohort
from trials.nulls import ALLELIC_NULLS, NULLS


@dataclass
class FittedCohort:
    cohort: Cohort
    snps: pd.DataFrame
    fits: list[ChromosomeFit]
    tau: float


def simulated(null="probe offsets", **options):
    """A small cohort like the named null, unless `options` say otherwise."""
    return Cohort(
        (NULLS | ALLELIC_NULLS)[null].changed(
            **{"pairs": 400, "snps": 4000, "chromosomes": 1} | options
        )
    )


def fit_block(block, call_field, toward_alt=1, given=None, kits=None):
    """With its allelic data read as `call_field`, or from its calls if that is None."""
    sources = []
    if call_field:
        allelic_data = block.allelic_data.clip(0, WHOLE_BAF).astype(np.uint16)
        sources = [
            AllelicSource(
                call_field, allelic_data.__getitem__, toward_alt * np.ones(len(allelic_data))
            )
        ]
    positions = block.sites.pos.to_numpy()
    phased, kits = given or phase(block.normals), None if kits is None else np.asarray(kits)
    return fit_chromosome(block.normals, block.tumors, positions, phased, sources, kits)


def z_scores(fit):
    """Toward B, with no tau; NaN where there is no test."""
    is_tested = (fit.snps.n_informative > 0) & ~fit.snps.set_aside
    return fit.snps.sum_d.to_numpy() / np.sqrt(np.where(is_tested, fit.snps.sum_d_squared, np.nan))


def fit_cohort(cohort):
    """Every SNP is kept, and B is ALT."""
    sites, fits, sums = [], [], []
    for block in cohort.chromosomes():
        sites.append(block.sites)
        fits.append(fit_block(block, cohort.settings.allelic_data))
        sums.append(fits[-1].snps.assign(chrom=block.sites.chrom.iloc[0]))
    tests, tau = haplotype_tests(pd.concat(sums, ignore_index=True))
    return FittedCohort(cohort, pd.concat(sites, ignore_index=True).join(tests), fits, tau)


def other_way_round(calls, snps):
    """The same calls, with A and B exchanged at `snps`."""
    return np.where(snps[:, None] & (calls != 3), 2 - calls, calls).astype(np.uint8)


def assert_same_fits(one, other):
    np.testing.assert_equal((one.d[:], one.runs), (other.d[:], other.runs))
    for name in ("snps", "tumors", "segments"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)
