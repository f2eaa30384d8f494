"""A study's results, read when a figure or the page asks for them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pairgwas.base import tables
from pairgwas.base.files import read_json
from pairgwas.report.loci import Locus

SIGNIFICANT_Q = 0.05


class Results:
    """`paths` names each table that the study has; `name in results` asks for one."""

    def __init__(self, paths: Mapping[str, Any]) -> None:
        self._paths = paths

    def __contains__(self, name: str) -> bool:
        return bool(self._paths.get(name))

    def table(self, name: str, columns: Sequence[str] | None = None) -> pd.DataFrame:
        path = self._paths[name]
        if path.endswith(".parquet"):
            return tables.load(path, columns)
        return pd.read_csv(path, sep="\t", dtype={"gene": str})

    def record(self, name: str) -> dict[str, Any]:
        return read_json(self._paths[name]) if name in self else {}

    def snps(self, columns: Sequence[str]) -> pd.DataFrame:
        return tables.load_beside(self._paths["snps"], columns)

    def loci(self) -> list[Locus]:
        return [Locus.load(folder) for folder in sorted(Path(self._paths["loci"]).glob("[0-9]*"))]
