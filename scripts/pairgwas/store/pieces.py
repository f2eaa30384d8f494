"""A piece is what one reader made of its files: sites in their order, and blocks of samples."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base import tables
from pairgwas.base.files import read_json, write_json


@dataclass(frozen=True)
class Piece:
    """`blocks` holds the samples of each file of calls. Only usable sites have a row there."""

    folder: Path
    source: str
    kind: str
    blocks: list[list[str]]

    @classmethod
    def open(cls, folder: Path) -> "Piece":
        return cls(folder, **read_json(folder / "piece.json"))

    @property
    def samples(self) -> list[str]:
        return [sample for block in self.blocks for sample in block]

    def calls_file(self, block: int = 0) -> Path:
        return self.folder / f"calls.{block}.bin"

    @property
    def phase_file(self) -> Path:
        return self.folder / "phase.bin"

    @property
    def phase_sets_file(self) -> Path:
        """Records of three int32: row, sample, and the phase set of that phased heterozygote."""
        return self.folder / "phase_sets.bin"

    def write_sites(self, batches: Iterable[pd.DataFrame]) -> None:
        """Save the sites, numbering the usable ones as the rows of calls."""

        def numbered() -> Iterable[pd.DataFrame]:
            rows = 0
            for sites in batches:
                usable = (sites["reason"] == "").to_numpy()
                yield sites.drop(columns="flip").assign(row=rows + np.cumsum(usable) - 1)
                rows += int(usable.sum())

        tables.save(self.folder / "sites.parquet", numbered())
        about = {"source": self.source, "kind": self.kind, "blocks": self.blocks}
        write_json(self.folder / "piece.json", about)

    def sites(self, chrom: int) -> pd.DataFrame:
        return tables.load_between(self.folder / "sites.parquet", "chrom", chrom, chrom)
