"""Read pathways from GMT and domains from BED."""

import re

import pandas as pd

from pairgwas.base import genome
from pairgwas.base.errors import InputError
from pairgwas.base.text import text_lines
from pairgwas.base.user_tables import split_cells, whole_number

_BED_HEADER = re.compile(r"(#|track\s|browser\s|\"?chr(om(osome)?)?\"?\s)", re.IGNORECASE)


def read_gmt(path: str) -> dict[str, list[str]]:
    """Each pathway's distinct symbols."""
    pathways: dict[str, list[str]] = {}
    for number, line in text_lines(path):
        if not line.strip() or line.startswith("#"):
            continue
        cells = split_cells(line, "\t")
        if len(cells) < 2 or not cells[0]:
            raise InputError(
                f"{path}, line {number:,}: a GMT line has a name, a description and gene symbols,"
                " separated by tabs"
            )
        if cells[0] in pathways:
            raise InputError(f"{path}, line {number:,}: the pathway {cells[0]} is listed twice")
        pathways[cells[0]] = list(dict.fromkeys(filter(None, cells[2:])))
    if not any(pathways.values()):
        raise InputError(f"{path}: no pathway has a gene")
    return pathways


def read_bed(path: str, build: str) -> pd.DataFrame:
    """The domains on autosomes: domain, chrom, start, end, with both bounds 1-based and inside."""
    rows = []
    for number, line in text_lines(path):
        if not line.strip() or _BED_HEADER.match(line.lstrip()):
            continue
        cells = split_cells(line, "\t") if "\t" in line else line.split()
        if len(cells) < 3:
            raise InputError(
                f"{path}, line {number:,}: a BED line has a chromosome, a start and an end,"
                " separated by tabs"
            )
        start = whole_number(cells[1], path, number, "the start")
        end = whole_number(cells[2], path, number, "the end")
        if end <= start:
            raise InputError(f"{path}, line {number:,}: the end is not past the start")
        if chrom := genome.autosome_number(cells[0]):
            named = len(cells) > 3 and cells[3] not in ("", ".")
            rows.append(
                (cells[3] if named else f"{chrom}:{start + 1}-{end}", chrom, start + 1, end)
            )
    if not rows:
        raise InputError(f"{path}: no domain is on chromosomes 1 to 22")
    domains = pd.DataFrame(rows, columns=["domain", "chrom", "start", "end"])
    # Domains called on bins can overhang a chromosome's end, so only their starts tell the build.
    genome.require_within_build(domains.groupby("chrom")["start"].max().to_dict(), build, path)
    return domains.sort_values(["chrom", "start", "end", "domain"], ignore_index=True)
