"""Analyze a simulated cohort in memory, with the default filters, for tests of calibration."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from pairgwas.base.config import section
from pairgwas.cohort.counts import genotype_counts, minor_frequency, nine_counts, sample_mask
from pairgwas.cohort.hwe import hwe_p
from pairgwas.model.calibration import calibrated_p, estimate_tau, guard_against_errors
from pairgwas.model.mle import fit_mle
from pairgwas.retention.scan import Scan, encode, scan_patients
from pairgwas.retention.statistics import retention_tests
from pairgwas.sets.loci import gene_loci
from pairgwas.simulate.calling import Calling
from pairgwas.simulate.cohort import Cohort, CohortSettings
from pairgwas.store.packing import FIRST_HAS_A, pack


@dataclass
class Analyzed:
    cohort: Cohort
    snps: pd.DataFrame
    tau: float
    scan: Scan | None = None

    @property
    def loci(self):
        return gene_loci(pd.concat(self.cohort.genes), 1000)


def analyze(with_retention=False, **options):
    """A null cohort of one ancestry, unless `options` say otherwise."""
    calling = Calling(**{f.name: options.pop(f.name) for f in fields(Calling) if f.name in options})
    defaults = {"pairs": 800, "planted": 0, "other_ancestry": 0, "calling": calling}
    cohort, qc = Cohort(CohortSettings(**defaults | options)), section("qc")
    n = cohort.settings.pairs
    sites, tables, codes = [], [], []
    for block in cohort.blocks():
        counts = genotype_counts(pack(block.normals), sample_mask(np.arange(n), n))
        table = nine_counts(block.normals, block.tumors)
        kept = (minor_frequency(counts) >= qc["maf"]) & (hwe_p(counts) >= qc["hwe_p"])
        kept &= table.sum(axis=1) >= n * (1 - qc["missing_pairs"])
        sites.append(block.sites[kept])
        tables.append(table[kept])
        if with_retention:
            phase = FIRST_HAS_A + block.first_haplotype
            codes.append(encode(block.normals[kept], block.tumors[kept], phase[kept]))
    snps, counts = pd.concat(sites, ignore_index=True), np.concatenate(tables)
    guarded = guard_against_errors(counts, fit_mle(counts, "loh", in_full=False)["lrt"].to_numpy())
    tau = estimate_tau(*guarded)
    snps["loh_p"] = calibrated_p(*guarded, tau)
    if not with_retention:
        return Analyzed(cohort, snps, tau)
    scan = scan_patients(np.hstack(codes), snps["chrom"].to_numpy(), snps["pos"].to_numpy())
    tests, _ = retention_tests(scan.sums, np.zeros(len(snps), bool))
    return Analyzed(cohort, snps.join(tests), tau, scan)
