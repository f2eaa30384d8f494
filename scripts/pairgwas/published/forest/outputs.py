"""The forest's nodes, and their tests against a phenotype."""

from pairgwas.core.tables.columns import BOUNDS, CHROM, SITE, Column, internal, optional
from pairgwas.core.tables.declare import Output, flag, number, pick, table, text, whole
from pairgwas.io.store.outputs import PLACE
from pairgwas.qc.outputs import SNPS

_KEY = {**CHROM, **internal({"number": whole("the node's number on its chromosome, SNPs first")})}
_LAYER = {"layer": whole("0 for a SNP")}
_NODE = {
    "node": text("a SNP's name, or a latent variable's"),
    **_KEY,
    **PLACE,
    **_LAYER,
    "parent": text("the node above; missing for a root"),
    "tree": text("its root"),
    "n_snps": whole("the SNPs beneath it"),
    **BOUNDS,
    "n_classes": whole("the values that it can take"),
    "information": number("the share of its children's information that it keeps"),
    **pick(SNPS.columns, "effect_allele", "other_allele"),  # missing for a latent node
    **SITE,  # -1 for a latent node
    **internal({"root": whole("its root's number")}),
}
_TEST = {
    "g_squared": number("G², summed over strata"),
    "df": whole("its degrees of freedom"),
    "p_value": number("its p-value"),
    "odds_ratio": number("a SNP's, for each copy of its effect allele, over strata"),
    "odds_ratio_low": number("the lower end of its 95% interval"),
    "odds_ratio_high": number("its upper end"),
}
_JUDGED = {
    **_TEST,
    "p_adjusted": number("the p-value by permutation, over all nodes"),
    "significant": flag("whether it passes the threshold over all layers"),
    "significant_in_layer": flag("whether it passes its own layer's"),
}

GROWN_NODES = table("grown_nodes.{shard}", _NODE, key="chrom number")
NODE_VALUES = table(
    "node_values.{shard}",
    {**_KEY, "bits": Column("bytes", "for each class, a bit for each person")},
    key="chrom number",
)
FOREST_TEXT = table(
    "forest_text.{shard}",
    {
        **CHROM,
        "file": text("probabilities, or values for the latent values"),
        "lines": Column("bytes", "some of that file's lines, gzipped"),
    },
)
NODE_TESTS = table("node_tests.{shard}", {**_KEY, **_TEST}, key="chrom number")
LEAST_P = table(
    "least_p.{shard}",
    {
        **_LAYER,
        "phenotype": whole("0 for the observed one, and then its permutations"),
        "p": number("the least p-value in that layer of one chromosome"),
    },
)
VERDICTS = table("verdicts", {**_KEY, **_JUDGED}, key="chrom number")
HITS = table(
    "hits",
    {**_NODE, **_JUDGED, "snps": text("the SNPs beneath it")},
    public="fltm/hits.tsv",
    caption=("hits", "Results"),
)
THRESHOLDS = table(
    "thresholds",
    {
        "layer": text("a layer, or all"),
        "n_nodes": whole("its nodes"),
        "threshold": number("a p-value below this is significant"),
        "n_significant": whole("the nodes that are"),
    },
    public="fltm/thresholds.tsv",
)
NODES = table("nodes", {**_NODE, **optional(_JUDGED)}, "chrom number", "fltm/nodes.tsv.gz")
PROBABILITIES = Output(public="fltm/probabilities.tsv.gz")
LATENT_VALUES = Output(public="private/latent_values.tsv.gz")
