"""Read the store: every sample of the input, SNP-major, split by chromosome.

manifest.json             format version, samples, SNPs per chromosome
excluded.parquet          snp, reason: the input's sites that are not stored
chrN.sites.parquet        snp, pos, allele_a, allele_b, by position; allele_a < allele_b
chrN.calls.bin            packed copies of allele_b, 3 where missing
chrN.phase.bin            packed phase of heterozygotes, if the input has any
chrN.phase_sets.parquet   row, sample, set: the phased heterozygotes that name a phase set
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from scipy.sparse import csr_array

from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.base.files import read_json
from pairgwas.store.packing import read_rows, row_bytes, unpack

FORMAT_VERSION = 1


def chromosome_file(folder: Path, chrom: int, suffix: str) -> Path:
    return folder / f"chr{chrom}.{suffix}"


class Store:
    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        manifest = read_json(self.folder / "manifest.json")
        if (version := manifest.get("format_version")) != FORMAT_VERSION:
            raise InputError(
                f"{folder}: this genotype store has format version {version}, and this pairgwas"
                f" reads version {FORMAT_VERSION}. Use the pairgwas that wrote it, or delete the"
                " folder to have it built again."
            )
        self.samples: list[str] = manifest["samples"]
        self.snp_counts: dict[int, int] = {int(c): n for c, n in manifest["snp_counts"].items()}
        self._columns = {sample: column for column, sample in enumerate(self.samples)}
        for chrom, n_snps in self.snp_counts.items():
            calls = self._file(chrom, "calls.bin")
            if calls.stat().st_size != n_snps * row_bytes(len(self.samples)):
                raise InputError(
                    f"{calls}: the wrong size. Delete {folder} to have it built again."
                )

    def _file(self, chrom: int, suffix: str) -> Path:
        return chromosome_file(self.folder, chrom, suffix)

    def columns(self, samples: Iterable[str]) -> np.ndarray:
        return np.array([self._columns[sample] for sample in samples], np.int64)

    def sites(self, chrom: int) -> pd.DataFrame:
        return tables.load(self._file(chrom, "sites.parquet"))

    @property
    def excluded_file(self) -> Path:
        return self.folder / "excluded.parquet"

    def packed(self, chrom: int, rows: np.ndarray) -> np.ndarray:
        return read_rows(self._file(chrom, "calls.bin"), len(self.samples), rows)

    def calls(
        self, chrom: int, rows: np.ndarray, columns: np.ndarray, flip: np.ndarray | None = None
    ) -> np.ndarray:
        """(rows, columns) uint8 copies of allele_b, or of allele_a where `flip`; 3 is missing."""
        return unpack(self.packed(chrom, rows), columns, flip)

    def phase(self, chrom: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows, columns) uint8 phase codes, as in store.packing."""
        path = self._file(chrom, "phase.bin")
        if not path.exists():
            return np.zeros((len(rows), len(columns)), np.uint8)
        return unpack(read_rows(path, len(self.samples), rows), columns)

    def phase_sets(self, chrom: int, columns: np.ndarray) -> Any:
        """A sparse (all rows, columns) array of phase sets, or None if the input named none.

        0 is the set of all phased calls that name no other.
        """
        path = self._file(chrom, "phase_sets.parquet")
        if not path.exists():
            return None
        named = pq.read_table(path, filters=[("sample", "in", columns.tolist())])
        places = named["row"].to_numpy(), pd.Index(columns).get_indexer(named["sample"].to_numpy())
        return csr_array((named["set"].to_numpy(), places), (self.snp_counts[chrom], len(columns)))
