"""Keep one kind of sets, with their segments and members, in a folder."""

from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from pairgwas.base import tables
from pairgwas.base.files import atomically


@dataclass(frozen=True)
class Layout:
    """The tables of sets.segments, with the members thinned by sets.thinning."""

    sets: pd.DataFrame
    segments: pd.DataFrame
    members: pd.DataFrame

    def save(self, folder: str) -> None:
        with atomically(folder) as scratch:
            for field in fields(self):
                tables.save(scratch / f"{field.name}.parquet", getattr(self, field.name))

    @classmethod
    def load(cls, folder: str) -> "Layout":
        return cls(*(tables.load(Path(folder, f"{field.name}.parquet")) for field in fields(cls)))
