"""What the haplotype test gives."""

from pairgwas.model.outputs import TAU
from pairgwas.people.outputs import PATIENT
from pairgwas.tables.declare import BOUNDS, CHROM, SITE, Column, number, prefixed, table, whole

PHASED = table(
    "phased.{shard}",
    {**SITE, **CHROM, "phase": Column("bytes", "the cohort's phase, packed as in the store")},
    key="site",
)
SUM_COLUMNS = ["d", "d_squared", "informative", "phased", "lost"]
SUMS = table(
    "sums.{shard}",
    {**SITE, **{name: whole("summed over the shard's patients") for name in SUM_COLUMNS}},
)
_SEGMENT = {**PATIENT, **BOUNDS, "n_heterozygous": whole("the normal's heterozygotes in it")}
_RATE_NAMES = "shows error no_call no_call_in_loss switch enter leave share"
_RATES = {**PATIENT, **{name: number("a rate of retention.hmm") for name in _RATE_NAMES.split()}}
SHARD_SEGMENTS = table("loh_segments.{shard}", _SEGMENT)
SHARD_RATES = table("loh_rates.{shard}", _RATES)
LOH_SEGMENTS = table(None, _SEGMENT, public="private/loh_segments.tsv.gz")
LOH_RATES = table(None, _RATES, public="private/loh_rates.tsv")
_TEST = {
    "p": number("the p-value; missing where no patient is informative"),
    "q": number("its false discovery rate"),
    "chi_square": number("its statistic"),
    "odds": number("the odds of keeping the effect allele"),
    "odds_low": number("the lower end of their 95% interval"),
    "odds_high": number("its upper end"),
    "n": whole("the informative patients"),
}
RETENTION = table("retention", {**SITE, **prefixed("retention", _TEST)}, key="site")
RETENTION_CALIBRATION = table("retention_calibration", TAU)
LOH_FREQUENCY = table(
    "loh_frequency",
    {
        **BOUNDS,
        "n_snps": whole("the SNPs in the bin"),
        "loh_frequency": number("the share of tumors with a loss"),
    },
    public="loh_frequency.tsv",
)
