"""Read the genes to benchmark against: ranked counts, the Cancer Gene Census, or a plain list."""

from collections.abc import Sequence

import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.text import text_lines
from pairgwas.base.user_tables import find_header, read_rows, split_cells, whole_number
from pairgwas.inputs.maf import MAF_COLUMNS, read_mutations

_GENE = {"gene": ["Gene name", "Gene Symbol", "gene", "symbol", "Hugo_Symbol", "genes"]}
_COUNTS = _GENE | {"mutated": ["Mutated samples"], "tested": ["Samples tested"]}


def _read_counts(path: str) -> pd.DataFrame:
    rows = []
    for line, row in read_rows(path, _COUNTS):
        mutated = whole_number(row["mutated"], path, line, "Mutated samples")
        tested = whole_number(row["tested"], path, line, "Samples tested")
        if mutated > tested:
            raise InputError(f"{path}, line {line:,}: more samples are mutated than were tested")
        # COSMIC gives a gene's other transcripts rows of their own.
        rows.append((row["gene"].partition("_ENST")[0], mutated, tested))
    return pd.DataFrame(rows, columns=["gene", "mutated", "tested"])


def _count_patients(paths: Sequence[str]) -> pd.DataFrame:
    mutations = read_mutations(paths, with_predictions=False)
    counts = mutations.groupby("gene")["patient"].nunique().drop("Unknown", errors="ignore")
    return counts.reset_index(name="mutated").assign(tested=mutations["patient"].nunique())


def _read_symbols(path: str) -> pd.DataFrame:
    if find_header(path, _GENE):
        return pd.DataFrame({"gene": [row["gene"] for _, row in read_rows(path, _GENE)]})
    symbols = []
    for number, line in text_lines(path):
        cells = list(filter(None, split_cells(line.replace(",", "\t").replace(";", "\t"), "\t")))
        if line.startswith("#") or not cells:
            continue
        if len(cells) > 1:
            raise InputError(
                f"{path}, line {number:,}: several columns, and none is headed gene or Gene Symbol."
                " A list without a header has one symbol on each line."
            )
        symbols += cells
    return pd.DataFrame({"gene": symbols})


def read_gene_list(paths: Sequence[str]) -> pd.DataFrame:
    """`gene`, with `mutated` and `tested` if the source has counts. A symbol can repeat."""
    if len(paths) > 1 or find_header(paths[0], MAF_COLUMNS):
        return _count_patients(paths)
    # A table with counts must not pass for a plain list because one heading is misspelled.
    has_counts = any(find_header(paths[0], {key: _COUNTS[key]}) for key in ("mutated", "tested"))
    listed = _read_counts(paths[0]) if has_counts else _read_symbols(paths[0])
    if (listed["gene"] == "").all():
        raise InputError(f"{paths[0]}: there are no genes in it")
    return listed[listed["gene"] != ""]
