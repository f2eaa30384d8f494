"""Read a PLINK 1 fileset (.bed, .bim, .fam)."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.errors import InputError
from pairgwas.core.genome import require_within_build
from pairgwas.core.text import text_lines
from pairgwas.core.threads import spans
from pairgwas.io.readers.fam import read_fam
from pairgwas.io.readers.interface import FIRST_RECORDS, Reading
from pairgwas.io.store.building.converted import ConvertedFileset
from pairgwas.io.store.call_status import empty_status_counts
from pairgwas.io.store.fields import CALLS
from pairgwas.io.store.packing import row_bytes, rows_per_block
from pairgwas.io.store.sites import Flaw, describe_sites, last_positions

BED_MAGIC = b"\x6c\x1b\x01"
_POSITION, _COLUMNS = r"^-?[0-9]{1,12}$", 6


def site_blocks(bim: str, build: str | None, size: int = 1 << 15) -> Iterator[pd.DataFrame]:
    lines = text_lines(bim)
    while block := dict(islice(lines, size)):
        rows = pc.utf8_trim_whitespace(pa.array(block.values(), pa.string()))
        is_filled = pc.binary_length(rows).to_numpy() > 0
        if not is_filled.any():
            continue
        numbers = np.fromiter(block, int)[is_filled]
        fields = pc.utf8_split_whitespace(rows.filter(is_filled))
        widths = pc.list_value_length(fields).to_numpy()
        for row in np.flatnonzero(widths != _COLUMNS)[:1]:
            raise InputError(
                f"{bim}, line {numbers[row]:,}: {widths[row]} columns, where PLINK has {_COLUMNS}"
            )
        contigs, names, _, positions, first, second = (
            pc.list_element(fields, column) for column in range(_COLUMNS)
        )
        if (row := pc.index(pc.match_substring_regex(positions, _POSITION), False).as_py()) >= 0:
            raise InputError(f"{bim}, line {numbers[row]:,}: the position is not a whole number")
        codes = {*first.unique().to_pylist(), *second.unique().to_pylist()} - {"0"}
        if (codes <= set("1234") and codes) or codes == {"A", "B"}:
            raise InputError(
                f"{bim}: its alleles are coded {' and '.join(sorted(codes))}, not as bases. Give"
                " them their bases with plink --update-alleles, or --alleleACGT for 1 to 4."
            )
        sites = describe_sites(names, contigs, positions.cast(pa.int64()).to_numpy(), first, second)
        require_within_build(last_positions(sites), build, bim)
        yield sites


def _require_fit(files: Sequence[str], n_sites: int, n_samples: int) -> None:
    bed, bim, fam = files
    if n_sites == 0:
        raise InputError(f"{bim}: the file is empty")
    with open(bed, "rb") as file:
        if file.read(len(BED_MAGIC)) != BED_MAGIC:
            raise InputError(f"{bed}, first 3 bytes: not a SNP-major PLINK .bed file")
    expected = len(BED_MAGIC) + n_sites * ((n_samples + 3) // 4)
    if (size := Path(bed).stat().st_size) != expected:
        raise InputError(
            f"{bed}: {size:,} bytes, but the {n_sites:,} SNPs of {bim} and {n_samples:,} samples"
            f" of {fam} need {expected:,}. One of the three is truncated, or from another fileset."
        )


@kernel
def _recode(bed: np.ndarray, packed: np.ndarray) -> None:
    """PLINK's 0, 1, 2, 3 are A1 twice, missing, heterozygous, A2 twice."""
    for row in range(len(bed)):
        source, target = bed[row], packed[row]
        for byte in range(len(source)):
            low, high = source[byte] & 0x55, source[byte] >> 1 & 0x55
            target[byte] = (low ^ high) | low << 1


def convert(
    files: Sequence[str], reading: Reading, folder: Path, most_records: int | None = None
) -> list[str]:
    """Convert a fileset, or only its first records, and return its samples."""
    samples = read_fam(files[2])
    # All are read in any case, since any position may show another build.
    blocks = list(site_blocks(files[1], reading.build))
    _require_fit(files, sum(map(len, blocks)), len(samples))
    size = most_records or 4 * rows_per_block(len(samples))
    parts = (block.iloc[rows] for block in blocks for rows in spans(len(block), size))
    fileset = ConvertedFileset(folder, files[0], "plink", [samples])
    width = (len(samples) + 3) // 4

    def store_calls() -> Iterator[pd.DataFrame]:
        with open(files[0], "rb") as bed:
            bed.seek(len(BED_MAGIC))
            for sites in islice(parts, most_records and 1):
                usable = (sites["flaw"] == Flaw.NONE).to_numpy()
                rows = np.frombuffer(bed.read(len(sites) * width), np.uint8).reshape(-1, width)
                packed = np.zeros((usable.sum(), row_bytes(len(samples))), np.uint8)
                _recode(rows[usable], packed)
                fileset.append({CALLS: packed})
                yield sites

    fileset.finish(store_calls(), empty_status_counts())
    return samples


def inspect(files: Sequence[str], reading: Reading, folder: Path) -> list[str]:
    return convert(files, reading, folder, FIRST_RECORDS)
