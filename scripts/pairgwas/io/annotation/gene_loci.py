"""The loci of genes, and which of them a region overlaps."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pyranges

from pairgwas.core.files import checksum
from pairgwas.io.annotation.outputs import GENE_LOCI, OTHER_GENES, REFFLAT_RECORD
from pairgwas.io.annotation.refflat import read_transcripts
from pairgwas.io.store.sites import site_keys
from pairgwas.io.writing import Parts


def gene_loci(transcripts: pd.DataFrame, flank: int) -> pd.DataFrame:
    """Each union of a symbol's overlapping transcripts, plus `flank`: gene, chrom, start, end.

    start and end are 1-based and inside the locus; `length` is the gene's, without the flanks.
    """
    numbers, symbols = pd.factorize(transcripts["gene"])
    ranges = transcripts[["start", "end"]].rename(columns=str.title)
    ranges = ranges.assign(Chromosome=transcripts["chrom"].astype(str), symbol=numbers)
    merged = pyranges.PyRanges(ranges).merge(by="symbol").df
    start, end = merged["Start"].to_numpy(np.int64), merged["End"].to_numpy(np.int64)
    loci = {
        "gene": symbols[merged["symbol"].to_numpy()],
        "chrom": merged["Chromosome"].astype(int).to_numpy(np.int8),
        "start": np.maximum(start + 1 - flank, 1),
        "end": end + flank,
        "length": end - start,
    }
    return pd.DataFrame(loci).sort_values(["chrom", "start", "end", "gene"], ignore_index=True)


def overlapping_genes(regions: pd.DataFrame, loci: pd.DataFrame) -> pd.Series:
    """For each region, the symbols of the loci that it overlaps, joined by commas."""

    def as_ranges(table: pd.DataFrame) -> pyranges.PyRanges:
        # The chromosomes lie end to end, since pyranges would take long over each of them.
        start, end = (site_keys(table["chrom"], table[name]) for name in ("start", "end"))
        bounds = {"Chromosome": "all", "Start": start - 1, "End": end, "row": np.arange(len(table))}
        return pyranges.PyRanges(pd.DataFrame(bounds))

    symbols: dict[int, dict[str, None]] = defaultdict(dict)
    if len(loci) and len(overlaps := as_ranges(regions).join(as_ranges(loci)).df):
        overlaps = overlaps.sort_values("row_b")
        genes = loci["gene"].take(overlaps["row_b"]).tolist()
        for region, gene in zip(overlaps["row"].tolist(), genes, strict=True):
            symbols[region][gene] = None
    names = pd.Series(list(map(",".join, symbols.values())), list(symbols), "str")
    return names.reindex(range(len(regions))).set_axis(regions.index)


def read_genes(path: str, build: str, flank: int) -> Parts:
    transcripts, others = read_transcripts(path, build)
    yield GENE_LOCI, gene_loci(transcripts, flank)
    yield OTHER_GENES, others
    yield REFFLAT_RECORD, pd.DataFrame({"refflat_sha256": [checksum(path)]})
