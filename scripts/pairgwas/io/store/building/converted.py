"""What a reader makes of its files, in any format: their records, and their call fields."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from pairgwas.core.files import read_json, write_json
from pairgwas.core.threads import spans
from pairgwas.io.store.chunks import writing_chunks
from pairgwas.io.store.fields import CALL_FIELDS, CALLS, CallField
from pairgwas.io.store.packing import rows_per_block
from pairgwas.io.store.sites import UNKNOWN, Flaw, site_keys

# Fixed-width, so that a chromosome's records can be read from thousands of filesets in no time.
# Arrays of them are picked from by take and compress, since indexing is ten times slower.
RECORD = np.dtype(
    [
        ("chrom", np.int8),
        ("pos", np.int64),
        ("first", np.uint8),
        ("second", np.uint8),
        ("ref", np.uint8),
        ("second_is_guess", bool),  # no sample here has it
        ("carriers", np.int32),  # the samples with the second allele, in a VCF
        ("flaw", np.uint8),
        ("number", np.int32),  # its place in the file
        ("row", np.int32),  # its row in the call fields, if it has no flaw
    ]
)
_NAMES = pa.schema({"chrom": pa.int8(), "number": pa.int32(), "snp": pa.string()})


@dataclasses.dataclass
class ConvertedFileset:
    """A field has one file for each of the `blocks` of samples.

    `spans` has each chromosome's first record and number of records, and `n_rows` counts the rows
    that were appended. `unread_allelic_data` is as in store.unread.
    """

    folder: Path
    source: str
    kind: str
    blocks: list[list[str]]
    first_is_ref: bool = False
    n_rows: int = 0
    status_counts: list[int] = dataclasses.field(default_factory=list)
    spans: dict[str, list[int]] = dataclasses.field(default_factory=dict)
    unread_allelic_data: dict[str, int] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        self.folder.mkdir(exist_ok=True)
        self._adders: dict[CallField, Callable[[memoryview], object]] = {}
        self._open_files = ExitStack()

    @property
    def samples(self) -> list[str]:
        return [sample for block in self.blocks for sample in block]

    @property
    def chromosomes(self) -> set[int]:
        return set(map(int, self.spans))

    def file(self, field: CallField, block: int = 0) -> Path:
        return self.folder / f"{field.name}.{block}.{field.suffix}"

    @property
    def fields(self) -> set[CallField]:
        return {field for field in CALL_FIELDS if self.file(field).exists()}

    @property
    def phase_sets_file(self) -> Path:
        """Records of three int32: row, sample, and the phase set of that phased heterozygote."""
        return self.folder / "phase_sets.bin"

    def add_phase_sets(self, named: np.ndarray) -> None:
        """Their rows count from the next row that is appended."""
        with open(self.phase_sets_file, "ab") as file:
            np.add(named, [self.n_rows, 0, 0]).astype(np.int32).tofile(file)

    def _add_zeros(self, field: CallField, n_rows: int) -> None:
        width = field.row_bytes(len(self.samples))
        for rows in spans(n_rows, rows_per_block(width)):
            self._adders[field](memoryview(bytes(width * (rows.stop - rows.start))))

    def _open(self, field: CallField) -> None:
        path, enter = self.file(field), self._open_files.enter_context
        if field.is_packed:
            self._adders[field] = enter(path.open("wb")).write
        else:
            self._adders[field] = enter(writing_chunks(path, len(self.samples)))
        self._add_zeros(field, self.n_rows)

    def append(self, fields: Mapping[CallField, np.ndarray]) -> None:
        """Add rows for all samples. A field has zeros in any rows for which it was not given.

        Their files are whole once `finish` has ended.
        """
        for field in fields.keys() - self._adders.keys():
            self._open(field)
        for field, add in self._adders.items():
            if field in fields:
                add(fields[field].data)
            else:
                self._add_zeros(field, len(fields[CALLS]))
        self.n_rows += len(fields[CALLS])

    def finish(self, batches: Iterable[pd.DataFrame], status_counts: np.ndarray) -> None:
        """Save sites as from store.sites.describe_sites. Each without a flaw has a row of calls.

        `status_counts` counts the calls by their CallStatus, once `batches` is used up.
        """
        parts, n_records = [np.zeros(0, RECORD)], 0
        with self._open_files, pq.ParquetWriter(self.folder / "names.parquet", _NAMES) as names:
            for sites in batches:
                records = np.zeros(len(sites), RECORD)
                records["ref"] = sites["first"] if self.first_is_ref else UNKNOWN
                for column in sites.columns.intersection(RECORD.names):
                    records[column] = sites[column]
                records["number"] = n_records + np.arange(len(sites))
                named = [records["chrom"], records["number"], pa.array(sites["snp"], pa.string())]
                names.write_table(pa.table(named, schema=_NAMES))
                parts.append(records)
                n_records += len(sites)
        records, parts = np.concatenate(parts), []
        records["row"] = np.cumsum(records["flaw"] == Flaw.NONE, dtype=np.int32) - 1
        records = records.take(site_keys(records["chrom"], records["pos"]).argsort(kind="stable"))
        records.tofile(self.folder / "records.bin")
        found = np.unique(records["chrom"], return_index=True, return_counts=True)
        self.spans = {str(c): [int(start), int(n)] for c, start, n in zip(*found, strict=True)}
        self.status_counts = status_counts.tolist()
        about = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)[1:]}
        write_json(self.folder / "fileset.json", about)

    def records(self, chrom: int) -> np.ndarray:
        """One chromosome's records, by position."""
        start, count = self.spans.get(str(chrom), (0, 0))
        path = self.folder / "records.bin"
        return np.fromfile(path, RECORD, count, offset=start * RECORD.itemsize)

    def names(self, chrom: int, numbers: np.ndarray) -> pa.ChunkedArray:
        listed = pq.read_table(self.folder / "names.parquet", filters=[("chrom", "=", chrom)])
        return listed["snp"].take(np.searchsorted(listed["number"].to_numpy(), numbers))


def open_filesets(folders: Sequence[str | Path]) -> list[ConvertedFileset]:
    """The filesets in these folders, in an order that does not depend on their batches."""
    paths = (path for folder in folders for path in Path(folder).glob("*/fileset.json"))
    filesets = (ConvertedFileset(path.parent, **read_json(path)) for path in paths)
    return sorted(filesets, key=lambda fileset: fileset.source)


def unread_in(filesets: Iterable[ConvertedFileset]) -> dict[str, int]:
    unread: Counter[str] = Counter()
    for fileset in filesets:
        unread.update(fileset.unread_allelic_data)
    return dict(sorted(unread.items()))
