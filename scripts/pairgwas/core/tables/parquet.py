"""Keep declared tables as Parquet. Whatever differs from the declaration raises."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pairgwas.core.files import atomically
from pairgwas.core.tables.declare import Table
from pairgwas.core.tables.tsv import BATCH_ROWS
from pairgwas.core.threads import spans

# For each kind of column: its type, and numpy's kinds that may be given for it.
_KINDS = {
    "text": (pa.large_string(), "O"),
    "whole": (pa.int64(), "iu"),
    "whole or missing": (pa.int64(), "iu"),
    "number": (pa.float64(), "fiu"),
    "flag": (pa.bool_(), "b"),
    "bytes": (pa.large_binary(), "O"),
}


class Mismatch(Exception):
    """A table is not what its declaration, or the table beside it, says. A fault in pairgwas."""


def checked(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """`rows` with the declared order of columns. A named index counts as a column."""
    rows = rows.reset_index(drop=rows.index.name is None)
    required = {name for name, column in table.columns.items() if not column.optional}
    if odd := (set(rows) - set(table.columns)) | (required - set(rows)):
        raise Mismatch(f"{table.paths[0]}: lacking or undeclared columns: {sorted(odd)}")
    for name, values in rows.items():
        kind = table.columns[name].kind
        is_wrong = values.dtype.kind not in _KINDS[kind][1] and values.notna().any()
        if is_wrong or (kind in ("whole", "flag") and values.hasnans):
            raise Mismatch(f"{table.paths[0]}: {name} is {values.dtype}, where it must be {kind}")
    return rows[[name for name in table.columns if name in rows]]


def empty(table: Table) -> pd.DataFrame:
    names = [name for name, column in table.columns.items() if not column.optional]
    return _as_frame(table, _schema(table, names).empty_table())


def _schema(table: Table, names: Iterable[str]) -> pa.Schema:
    return pa.schema({name: _KINDS[table.columns[name].kind][0] for name in names})


def _as_frame(table: Table, stored: pa.Table) -> pd.DataFrame:
    rows = stored.to_pandas(ignore_metadata=True, use_threads=False)
    for name in stored.column_names:
        if table.columns[name].kind == "whole or missing":
            rows[name] = rows[name].astype("Int64")
    return rows.set_index("site") if table.key == ("site",) else rows


def _require_unique_keys(table: Table, path: Path) -> None:
    keys = load(table, path, table.key).reset_index()[list(table.key)]
    if (np.diff(keys["site"]) <= 0).any() if table.key == ("site",) else keys.duplicated().any():
        raise Mismatch(f"{table.paths[0]}: {table.key} is repeated or out of order")


def _writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        path,
        schema,
        use_dictionary=False,
        compression={f.name: "none" if f.type == pa.float64() else "lz4" for f in schema},
        write_statistics=["site", "chrom"],  # `load` finds rows by these
        write_batch_size=BATCH_ROWS,
    )


@contextmanager
def saving(table: Table, path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """A function that adds rows. It must be called at least once, always with the same columns."""
    with atomically(path) as scratch:
        with ExitStack() as stack:
            writer: Any = None

            def add(part: pd.DataFrame) -> None:
                nonlocal writer
                rows = checked(table, part)
                schema = _schema(table, rows)
                if writer is None:
                    writer = stack.enter_context(_writer(scratch, schema))
                if schema != writer.schema:
                    raise Mismatch(f"{table.paths[0]}: its parts have different columns")
                if len(rows):
                    arrays = [pa.array(rows[f.name], f.type, from_pandas=True) for f in schema]
                    writer.write_table(pa.table(arrays, schema=schema), BATCH_ROWS)

            yield add
        if table.key:
            _require_unique_keys(table, scratch)


def save(table: Table, path: Path, parts: Iterable[pd.DataFrame]) -> None:
    with saving(table, path) as add:
        for part in parts:
            add(part)


def column_names(path: Path) -> list[str]:
    return pq.read_schema(path).names


def _wanted(
    table: Table, path: Path, stored: list[str], columns: Sequence[str] | None
) -> list[str]:
    if unknown := set(columns or ()) - set(stored):
        raise Mismatch(f"{path}: there is no column {sorted(unknown)}")
    if columns is None:
        return stored
    return list(dict.fromkeys(["site", *columns] if table.key == ("site",) else columns))


def _rows_with(file: pq.ParquetFile, names: list[str], key: str, values: np.ndarray) -> pa.Table:
    """Only the row groups whose `key` spans one of the sorted `values` are read."""
    column, parts = file.schema.names.index(key), [file.schema_arrow.empty_table().select(names)]
    for group in range(file.num_row_groups):
        bounds = file.metadata.row_group(group).column(column).statistics
        if not bounds or np.diff(values.searchsorted([bounds.min, bounds.max + 1]))[0]:
            rows = file.read_row_group(group, list(dict.fromkeys([*names, key])), use_threads=False)
            keys = rows[key].to_numpy()
            is_wanted = values.take(values.searchsorted(keys), mode="clip") == keys
            parts.append((rows if is_wanted.all() else rows.filter(is_wanted)).select(names))
    return pa.concat_tables(parts)


def load(
    table: Table,
    path: Path,
    columns: Sequence[str] | None = None,
    chrom: int | None = None,
    sites: pd.Index | None = None,
) -> pd.DataFrame:
    """A table keyed by `site` is indexed by it. Only the rows of `chrom` or `sites` are read."""
    with pq.ParquetFile(path, pre_buffer=False) as file:
        names = _wanted(table, path, file.schema.names, columns)
        if sites is not None:
            return _as_frame(table, _rows_with(file, names, "site", np.sort(sites)))
        if chrom is not None:
            return _as_frame(table, _rows_with(file, names, "chrom", np.array([chrom])))
        return _as_frame(table, file.read(names, use_threads=False))


def n_rows(path: Path) -> int:
    return pq.read_metadata(path).num_rows


def batches(
    table: Table, path: Path, columns: Sequence[str] | None = None, size: int = BATCH_ROWS
) -> Iterator[pd.DataFrame]:
    """Parts of `size` rows, however the table was saved; one empty part if it has none."""
    file = pq.ParquetFile(path, pre_buffer=False)
    names = _wanted(table, path, file.schema.names, columns)
    groups = (file.read_row_group(i, names, use_threads=False) for i in range(file.num_row_groups))
    waiting = _schema(table, names).empty_table()
    for rows in spans(n_rows(path), size) or [slice(0, 0)]:
        while len(waiting) < rows.stop - rows.start:
            waiting = pa.concat_tables([waiting, next(groups)])
        yield _as_frame(table, waiting[:size])
        waiting = waiting[size:]


def beside(*parts: pd.DataFrame) -> pd.DataFrame:
    """Tables that must have the same rows under the same key, side by side."""
    index = parts[0].index
    if None in index.names or not all(part.index.equals(index) for part in parts):
        raise Mismatch(f"tables of {[len(part) for part in parts]} rows differ in {index.names}")
    return pd.concat(parts, axis=1, verify_integrity=True)


def joined(key: list[str], *parts: pd.DataFrame) -> pd.DataFrame:
    """As `beside`, for tables that have their key as columns and may be in any order."""
    return beside(*(part.set_index(key).sort_index() for part in parts)).reset_index()


def rows_of(index: pd.Index, keys: pd.Series) -> np.ndarray:
    """Where each of `keys` is in a table's index."""
    if ((rows := index.get_indexer(keys)) < 0).any():
        raise Mismatch(f"{(rows < 0).sum()} of {len(keys)} keys are not in the table")
    return rows
