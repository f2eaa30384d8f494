"""Read genetic maps, as distributed with SHAPEIT, Eagle, HapMap, Beagle and PLINK."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from pairgwas.base import genome
from pairgwas.base.errors import InputError
from pairgwas.base.text import text_lines
from pairgwas.base.user_tables import find_header, read_rows, whole_number

_COLUMNS = {
    "chrom": ["chr", "chrom", "chromosome"],
    "pos": ["pos", "position", "position(bp)"],
    "cm": ["cM", "Map(cM)", "Genetic_Map(cM)"],
}
_CM_PER_BASE = 1e-6


def _points(path: str) -> Iterator[tuple[int, str, str, str]]:
    if find_header(path, _COLUMNS):
        yield from ((n, r["chrom"], r["pos"], r["cm"]) for n, r in read_rows(path, _COLUMNS))
        return
    for number, line in text_lines(path):
        if len(cells := line.split()) == 4:
            yield number, cells[0], cells[3], cells[2]
        elif cells:
            raise InputError(
                f"{path}, line {number:,}: a genetic map has a header with chr, pos and cM, or"
                " PLINK's four columns and no header"
            )


def _read(path: str, build: str | None) -> pd.DataFrame:
    rows = []
    for number, contig, position, text in _points(path):
        try:
            distance = float(text)
        except ValueError:
            distance = np.nan
        if not np.isfinite(distance):
            raise InputError(f"{path}, line {number:,}: cM is {text[:30]!r}, not a number")
        if chrom := genome.autosome_number(contig):
            rows.append((chrom, whole_number(position, path, number, "the position"), distance))
    points = pd.DataFrame(rows, columns=["chrom", "pos", "cm"]).sort_values(["chrom", "pos", "cm"])
    genome.require_within_build(points.groupby("chrom")["pos"].max().to_dict(), build, path)
    if (points.groupby("chrom")["cm"].diff() < 0).any():
        raise InputError(f"{path}: cM falls as the position rises, so these are not map distances")
    return points


class GeneticMap:
    """The maps in `paths`; with none, 1 cM per Mb."""

    def __init__(self, paths: Sequence[str] = (), build: str | None = None) -> None:
        self._paths = paths
        self._points = {
            chrom: points for path in paths for chrom, points in _read(path, build).groupby("chrom")
        }

    @property
    def chromosomes(self) -> list[int]:
        return sorted(self._points)

    def centimorgans(self, chrom: int, positions: np.ndarray) -> np.ndarray:
        if not self._paths:
            return positions * _CM_PER_BASE
        if chrom not in self._points:
            raise InputError(f"{', '.join(self._paths)}: no genetic map for chromosome {chrom}")
        known = self._points[chrom]["pos"].to_numpy()
        beyond = positions - np.clip(positions, known[0], known[-1])
        return np.interp(positions, known, self._points[chrom]["cm"]) + beyond * _CM_PER_BASE
