"""What the haplotype test gives."""

from pairgwas.people.outputs import PATIENT
from pairgwas.store.outputs import PLACE, SNP
from pairgwas.tables.declare import (
    BOUNDS,
    CHROM,
    SITE,
    Column,
    flag,
    number,
    prefixed,
    table,
    text,
    whole,
)

PHASED = table(
    "phased.{shard}",
    {**SITE, **CHROM, "phase": Column("bytes", "the cohort's phase, packed as in the store")},
    key="site",
)
# d is a heterozygote's chance that the tumor leans toward the effect allele, less the other.
SCANS = table(
    "scans.{shard}",
    {
        **SITE,
        "sum_d": number("d, summed over the patients"),
        "sum_d_squared": number("and its square"),
        "n_informative": whole("the patients with |d| over 1/2"),
        "n_detected": whole("the tumors with a detected imbalance over the SNP"),
        "silenced": flag("whether its own calls were not heard"),
        "set_aside": flag("whether it looks like a germline duplication, and so has no test"),
        "shown_ref": number(
            "the imbalances toward REF that show in its calls; missing without REF"
        ),
        "shown_alt": number("and those toward the other allele"),
    },
    key="site",
)
_SEGMENT = {
    **PATIENT,
    **BOUNDS,
    "n_heterozygous": whole("the normal's heterozygotes in it"),
    "strength": number("its mean strength, on the scale of the chain's five"),
}
SCANNED_SEGMENTS = table("scanned_segments.{shard}", _SEGMENT, key="patient chrom start")
SCANNED_TUMORS = table(
    "scanned_tumors.{shard}",
    {
        **PATIENT,
        **CHROM,
        "n_phased": whole("the normal's phased heterozygotes"),
        "is_noisy": flag("whether the tumor's stray calls earned it other emissions"),
    },
    key="patient chrom",
)

_TEST = {
    "p": number("the p-value; missing where no patient is informative, or the SNP is set aside"),
    "q": number("its false discovery rate"),
    "chi_square": number("its statistic"),
    "odds": number("the odds that an imbalance is toward the effect allele"),
    "odds_low": number("the lower end of their 95% interval"),
    "odds_high": number("its upper end"),
    "n": whole("the informative patients"),
}
RETENTION = table("retention", {**SITE, **prefixed("retention", _TEST)}, key="site")
RETENTION_RECORD = table(
    "retention_record",
    {
        "tau": number("the spread of log odds that is left among null SNPs"),
        "ref_lean": number("how many times as often an imbalance shows if it is toward REF"),
        "median_informative": whole("the informative patients at the median SNP"),
        "n_silenced": whole("the silenced SNPs"),
        "n_set_aside": whole("the SNPs set aside"),
    },
)
SILENCED_SNPS = table(
    None, {**SNP, **PLACE, "reason": text("why, and what follows")}, public="silenced_snps.tsv"
)
LOH_FREQUENCY = table(
    "loh_frequency",
    {
        **BOUNDS,
        "n_snps": whole("the SNPs in the bin"),
        "loh_frequency": number("the share of tumors with a detected imbalance"),
    },
    public="loh_frequency.tsv",
)
LOH_SEGMENTS = table(None, _SEGMENT, public="private/loh_segments.tsv.gz")
LOH_RATES = table(
    None,
    {
        **PATIENT,
        "n_heterozygous": whole("the normal's phased heterozygotes"),
        "detected_share": number("the share of them that lie in a detected imbalance"),
        "noisy_chromosomes": whole("the chromosomes on which the tumor was taken for a noisy one"),
    },
    public="private/loh_rates.tsv",
)
