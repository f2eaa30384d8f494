"""Test a study's SNPs, from its fitted imbalance."""

import pandas as pd

from pairgwas.association import outputs as out
from pairgwas.association.snp_tests import haplotype_tests
from pairgwas.core.errors import InputError
from pairgwas.core.p_values import chi_square_p
from pairgwas.core.tables.parquet import beside
from pairgwas.imbalance import outputs as imbalance
from pairgwas.imbalance import summaries
from pairgwas.imbalance.artifacts.masks import IN_WORDS, Mask
from pairgwas.imbalance.evidence.tumor_in_normal import estimated_shares
from pairgwas.io.store.fields import CALLS
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.qc.outputs import SNPS

_MASKED = {
    why: f"silenced: {words}; tested from its neighbors alone" for why, words in IN_WORDS.items()
}
_SET_ASIDE = "set aside, with no test: it stands alone, and its partners in strong LD show nothing"


def _sums(study: Study, *columns: str) -> pd.DataFrame:
    """A genome's are large, so each step loads only its own."""
    return study.load(imbalance.SNP_SUMS, columns)


def _control_p(study: Study) -> pd.Series | None:
    """The test on the normals. It has no tau, which would hide the bias that it is to show."""
    names = "control_sum_d", "control_sum_d_squared", "control_n_informative", "set_aside"
    snps = _sums(study, *names)
    tested = snps[(snps["control_n_informative"] > 0) & ~snps["set_aside"]]
    statistic = tested["control_sum_d"] ** 2 / tested["control_sum_d_squared"]
    p = pd.Series(chi_square_p(statistic.to_numpy()), tested.index)
    return p if snps["control_sum_d_squared"].any() else None


def score_snps(study: Study) -> Parts:
    """Test each SNP for an allele that tumors favor, and say what the fits found on the way."""
    snps = beside(study.load(SNPS, ["chrom", "pos"]), _sums(study, "set_aside", "masked"))
    segments = study.load(imbalance.FITTED_SEGMENTS).sort_values(["patient", "chrom", "start"])
    tumors = study.load(imbalance.FITTED_TUMORS)
    rates = summaries.tumor_rates(tumors, segments)
    if not rates["n_heterozygous"].any():
        raise InputError(
            "config: phase: no kept normal is phased. Remove the key to have them phased."
        )
    is_sparse = summaries.has_sparse_calls(tumors)
    of_d = "sum_d", "sum_d_squared", "sum_d_fourth", "n_informative"
    tests, tau = haplotype_tests(beside(snps, _sums(study, *of_d)), is_sparse)
    tests["checked_by_flanks"] = _sums(study, "checked_by_flanks")
    shares, is_mixed = estimated_shares(tumors)
    if (rates["evidence"] != CALLS.name).any():
        rates["tumor_in_normal"] = shares.to_numpy()
    if (control_p := _control_p(study)) is not None:
        tests["control_p"] = control_p
    yield out.HAPLOTYPE_TESTS, tests
    del tests
    snps = beside(snps, _sums(study, "shown_ref", "shown_alt", "n_detected"))
    is_masked = snps["masked"] != Mask.NONE
    record = {
        "tau": tau,
        "reference_bias": summaries.reference_bias(snps),
        **{f"n_by_{kind}": (rates["evidence"] == kind).sum() for kind in out.EVIDENCE},
        "is_sparse": is_sparse,
        "n_masked": (is_masked & ~snps["set_aside"]).sum(),
        "n_local_bias": ((snps["masked"] == Mask.LOCAL_BIAS) & ~snps["set_aside"]).sum(),
        "n_set_aside": snps["set_aside"].sum(),
        "n_tumor_in_normal": is_mixed.sum(),
        "tumor_in_normal": shares[is_mixed].median(),
    }
    listed = snps[is_masked | snps["set_aside"]]
    reasons = listed["masked"].map(_MASKED).astype("str").mask(listed["set_aside"], _SET_ASIDE)
    listed = study.load(SNPS, ["snp", "chrom", "pos"], sites=listed.index).assign(reason=reasons)
    yield out.HAPLOTYPE_RECORD, pd.DataFrame([record])
    yield out.MASKED_SNPS, listed.reset_index(drop=True)
    yield imbalance.LOH_FREQUENCY, summaries.detected_shares(snps, tumors["chrom"].value_counts())
    yield imbalance.LOH_SEGMENTS, segments
    yield imbalance.LOH_RATES, rates
