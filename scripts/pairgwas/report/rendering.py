"""Fill the templates of resources/report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jinja2
import pandas as pd
from plotly.offline import get_plotlyjs

from pairgwas.base.files import workflow_folder
from pairgwas.base.genome import chromosome_name
from pairgwas.report import words
from pairgwas.report.names import heading
from pairgwas.report.shipping import data_uri, packed
from pairgwas.tables.tsv import tsv_bytes

_LONGEST_LIST = 4


@dataclass(frozen=True)
class _Column:
    name: str
    heading: str
    is_number: bool
    cells: list[str]


def _shortened(names: str) -> str:
    listed = names.split(",")
    rest = f" and {len(listed) - _LONGEST_LIST:,} more" * (len(listed) > _LONGEST_LIST)
    return ", ".join(listed[:_LONGEST_LIST]) + rest


def _columns(rows: pd.DataFrame) -> Iterator[_Column]:
    """An interval shares the cell of its estimate."""
    for name, values in rows.items():
        if name.endswith(("_low", "_high")):
            continue
        cells = list(map(chromosome_name if name == "chrom" else words.cell, values))
        if f"{name}_low" in rows:
            write = words.ratio if name == "odds" else words.cell
            triples = zip(values, rows[f"{name}_low"], rows[f"{name}_high"], strict=True)
            cells = [words.with_interval(*own, write) for own in triples]
        elif name in ("genes", "snps"):
            cells = list(map(_shortened, cells))
        yield _Column(name, heading(name), values.dtype.kind in "iuf", cells)


def render(template: str, blobs: dict[str, str], **facts: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(workflow_folder() / "resources"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"cell": words.cell, "ratio": words.ratio, "percent": words.percent}
    environment.globals |= {
        "counted": words.counted,
        "columns_of": lambda rows: list(_columns(rows)),
        "as_file": lambda rows: data_uri("text/tab-separated-values", tsv_bytes(rows)),
    }
    blobs = blobs | {"plotly": packed(get_plotlyjs())}
    return environment.get_template(f"report/{template}").render(blobs=blobs, **facts).encode()
