"""Tables as users get them: tab-separated text."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from isal import igzip
from pyarrow import csv

from pairgwas.core.files import atomically
from pairgwas.core.genome import X
from pairgwas.core.tables.numbers import as_text
from pairgwas.core.text import text_lines
from pairgwas.core.threads import in_threads, spans

BATCH_ROWS = 1 << 15


def _inert_text(text: pa.Array) -> pa.Array:
    """Keep a spreadsheet from running users' text as a formula, and a quote from splitting it."""
    letters = (text.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
    if not any(special in letters for special in b'=+@-"\t\r\n'):
        return text
    text = pc.replace_substring_regex(text, r"^([=+@-])", r"'\1")
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(text, '["\t\r\n]'), quoted, text)


def _column_text(column: pd.Series, missing: str) -> pa.Array:
    if column.dtype.kind == "f":
        text = as_text(column.to_numpy(np.float64, na_value=np.nan))
    else:
        text = pa.table([pa.array(column, from_pandas=True)], ["values"])[0].combine_chunks()
        text = text.cast(pa.string())
        if column.name == "chrom" and column.dtype.kind in "iu":
            text = pc.if_else(pc.equal(text, str(X)), "X", text)
        if column.dtype.kind not in "iub":
            text = _inert_text(text)
    return text.fill_null(missing)


def tsv_bytes(frame: pd.DataFrame, header: bool = True, missing: str = "NA") -> bytes:
    """A table as text: six significant digits, `true` and `false`, and `NA` for missing."""
    names = "\t".join(_inert_text(pa.array(list(frame.columns))).to_pylist())
    text = f"{names}\n".encode() if header else b""
    if len(frame):
        columns = [_column_text(column, missing) for _, column in frame.items()]
        lines = pc.binary_join_element_wise(*columns, "\t")
        joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        text = b"".join([text, joined[0].as_buffer(), b"\n"])
    return text


def gzipped(text: bytes) -> bytes:
    """One gzip member. Members laid end to end are one valid file."""
    return igzip.compress(text, 1, mtime=0)


def encoded(frames: Iterable[pd.DataFrame], compress: bool, header: bool) -> Iterator[bytes]:
    """A table's parts as the bytes of its file, a batch of rows at a time."""

    def encode(numbered: tuple[int, pd.DataFrame]) -> bytes:
        text = tsv_bytes(numbered[1], header and numbered[0] == 0)
        return gzipped(text) if compress else text

    batches = (
        frame.iloc[rows] for frame in frames for rows in spans(len(frame), BATCH_ROWS) or [slice(0)]
    )
    return in_threads(encode, enumerate(batches))


def write_tsv(path: str | Path, frame: pd.DataFrame) -> None:
    """Write a table that is no part of a study; gzipped if `path` ends in .gz."""
    with atomically(path) as scratch, open(scratch, "wb") as file:
        file.writelines(encoded([frame], str(path).endswith(".gz"), header=True))


def read_written(path: Path, types: Mapping[str, str], only_those: bool = False) -> pd.DataFrame:
    """A table that pairgwas wrote. `types` are "str", "bool", "int64" or "float64"."""
    options = csv.ConvertOptions(
        include_columns=list(types) if only_those else None,
        include_missing_columns=True,
        column_types={name: kind.replace("str", "string") for name, kind in types.items()},
        null_values=["NA"],
        strings_can_be_null=True,
    )
    rows = csv.read_csv(path, None, csv.ParseOptions(delimiter="\t"), options).to_pandas()
    texts = (name for name in rows if types.get(name) == "str")
    return rows.assign(
        **{name: rows[name].str.replace(r"^'([=+@-])", r"\1", regex=True) for name in texts}
    )


def read_tsv(path: Path, types: Mapping[str, str], optional: Collection[str] = ()) -> pd.DataFrame:
    """Those columns alone, of a table from elsewhere. An `optional` one may be all missing."""
    lines = text_lines(path)
    headings = next(lines, (0, ""))[1].rstrip("\n").split("\t")
    if lacking := [name for name in types if name not in (*headings, *optional)]:
        raise ValueError(f"it has no column {lacking[0]}")
    deque(lines, 0)  # Arrow would read an endless file to its end
    return read_written(path, types, only_those=True)
