"""Read the store: every sample of the input, with a row per site, split by chromosome.

manifest.json             format version, samples, sites per chromosome, calls by their CallStatus,
                          and any read depths or BAF that could not be read
excluded.parquet          the input's records that are not stored, with the reason
chrN.sites.parquet        the sites by position, with allele_a before allele_b in the alphabet
chrN.FIELD.bin            each packed one of store.fields that the input has
chrN.FIELD.arrow          and each other one, as in store.chunks; the second allele is allele_b
chrN.phase_sets.parquet   the phased heterozygotes that name a phase set

Format version 2 differs only in that every field is a plain .bin file. It is read as it is.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from pairgwas.core.errors import InputError
from pairgwas.core.files import read_json
from pairgwas.core.genome import AUTOSOMES
from pairgwas.core.tables import parquet
from pairgwas.io.store.call_status import CallStatus
from pairgwas.io.store.fields import CALL_FIELDS, CALLS, PHASE, CallField
from pairgwas.io.store.outputs import STORED_SITES, UNSTORED
from pairgwas.io.store.packing import unpack

FORMAT_VERSION, _UNCOMPRESSED = 3, 2
EXCLUDED_FILE = "excluded.parquet"


def chromosome_file(folder: Path, chrom: int, suffix: str) -> Path:
    return folder / f"chr{chrom}.{suffix}"


def field_file(folder: Path, chrom: int, field: CallField, version: int = FORMAT_VERSION) -> Path:
    suffix = "bin" if version == _UNCOMPRESSED else field.suffix
    return chromosome_file(folder, chrom, f"{field.name}.{suffix}")


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        manifest = read_json(self.folder / "manifest.json")
        self._version = manifest.get("format_version")
        if self._version not in (_UNCOMPRESSED, FORMAT_VERSION):
            raise InputError(
                f"{folder}: this genotype store has format version {self._version}, and this"
                f" pairgwas reads {_UNCOMPRESSED} and {FORMAT_VERSION}. `pairgwas run` builds it"
                " again."
            )
        self.samples: list[str] = manifest["samples"]
        self.n_sites: dict[int, int] = {int(chrom): n for chrom, n in manifest["n_sites"].items()}
        self.status_counts = {s: manifest["verdicts"].get(s.name, 0) for s in CallStatus}
        self.unread_allelic_data: dict[str, int] = manifest.get("unread_signal", {})
        self._columns = {sample: column for column, sample in enumerate(self.samples)}
        for chrom, field in product(self.n_sites, CALL_FIELDS):
            path = self._file(chrom, f"{field.name}.bin")
            size = self.n_sites[chrom] * field.row_bytes(len(self.samples))
            if (field is CALLS or path.exists()) and path.stat().st_size != size:
                raise InputError(f"{path}: the wrong size. Delete {folder} to have it built again.")

    def _file(self, chrom: int, suffix: str) -> Path:
        return chromosome_file(self.folder, chrom, suffix)

    @property
    def autosomes(self) -> dict[int, int]:
        """The number of sites on each autosome that has any."""
        return {chrom: n for chrom, n in self.n_sites.items() if chrom in AUTOSOMES}

    def has(self, field: CallField, chrom: int) -> bool:
        return field_file(self.folder, chrom, field, self._version).exists()

    def fields(self, chrom: int) -> list[CallField]:
        return [field for field in CALL_FIELDS if self.has(field, chrom)]

    def columns(self, samples: Iterable[str]) -> np.ndarray:
        try:
            return np.array([self._columns[sample] for sample in samples], np.int64)
        except KeyError as lacking:
            raise InputError(
                f"genotypes: the sample {lacking} is only in files with no autosomal site. Add its"
                " other files, or list it under exclude."
            ) from None

    def sites(self, chrom: int, columns: Sequence[str] | None = None) -> pd.DataFrame:
        return parquet.load(STORED_SITES, self._file(chrom, "sites.parquet"), columns)

    def excluded(self) -> pd.DataFrame:
        return parquet.load(UNSTORED, self.folder / EXCLUDED_FILE)

    def read(self, field: CallField, chrom: int, rows: np.ndarray) -> np.ndarray:
        """Rows of a field for all samples, as CallField.shaped gives them."""
        path = field_file(self.folder, chrom, field, self._version)
        return field.read(path, len(self.samples), rows)

    def calls(
        self, chrom: int, rows: np.ndarray, columns: np.ndarray, flip: np.ndarray | None = None
    ) -> np.ndarray:
        """(rows, columns) uint8 copies of allele_b, or of allele_a where `flip`; 3 is missing."""
        return unpack(self.read(CALLS, chrom, rows), columns, flip)

    def allelic_data(
        self, field: CallField, chrom: int, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """(rows, columns, allele_a or allele_b) uint16."""
        both_alleles = self.read(field, chrom, rows).view(np.uint32)
        return both_alleles.take(columns, axis=1).view(np.uint16)

    def phase(self, chrom: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows, columns) uint8 phase codes, as in store.packing."""
        if not self.has(PHASE, chrom):
            return np.zeros((len(rows), len(columns)), np.uint8)
        return unpack(self.read(PHASE, chrom, rows), columns)

    def phase_sets(self, chrom: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows, columns) numbers. 0 is the set of all phased calls that name no other."""
        sets = np.zeros((len(rows), len(columns)), np.int32)
        if (path := self._file(chrom, "phase_sets.parquet")).exists():
            within = [("row", ">=", int(rows.min())), ("row", "<=", int(rows.max()))]
            named = pq.read_table(path, filters=within)
            row, column = (
                pd.Index(wanted).get_indexer(named[name].to_numpy())
                for name, wanted in (("row", rows), ("sample", columns))
            )
            is_wanted = (row >= 0) & (column >= 0)
            sets[row[is_wanted], column[is_wanted]] = named["set"].to_numpy()[is_wanted]
        return sets
