"""The report: one HTML page that needs no network, and that names no patient and no input file."""

import base64
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from pairgwas import __version__
from pairgwas.base.config import workflow_folder
from pairgwas.model.likelihood import MODELS
from pairgwas.report.results import SIGNIFICANT_Q, Results
from pairgwas.sets.posteriors import CHAIN_COLUMNS, SCORES
from pairgwas.sets.ranking import TESTS

_PACKAGES = ("numpy", "scipy", "numba", "pandas", "pyranges", "scikit-allel", "matplotlib")
_GENE_COLUMNS = ["gene", "chrom", "n_snps", "n_supporting", "lead_snp", "p_value"]
_GENE_COLUMNS += ["q_value", *TESTS, *SCORES]
_SET_COLUMNS = ["n_snps", "lead_snp", "p_value", "q_value", "loh_multi", "published_multi"]
_SET_TABLES = {
    "trees": ["region", "chrom", "start", "end", "genes"],
    "pathways": ["pathway", "n_genes", "lead_gene"],
    "domains": ["domain", "genes"],
}
_HIT_COLUMNS = ["node", "chrom", "pos", "layer", "df", "p_value", "p_adjusted", "snps"]
_TOP_ROWS, _MOST_HITS = 10, 50
_DOUBTFUL_RHAT, _DOUBTFUL_DISTANCE = 1.05, 0.03


def run_record(results: Results, settings: Mapping[str, Any]) -> dict[str, Any]:
    """How the results were made."""
    versions = {"pairgwas": __version__, "python": platform.python_version()}
    return {
        "versions": versions | {package: version(package) for package in _PACKAGES},
        "seed": settings["seed"],
        **results.record("annotation"),
        "tau": results.record("calibration").get("tau"),
        "retention_tau": results.record("retention").get("tau"),
        "settings": settings,
    }


def _cell(value: object) -> str:
    if pd.isna(value):
        return "NA"
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _embedded(png: Path) -> str:
    return "data:image/png;base64," + base64.b64encode(png.read_bytes()).decode()


def _gene_data(genes: pd.DataFrame) -> dict[str, Any]:
    """Rows for the page's script, with three digits, which keeps 30,000 genes near 4 MB."""
    shown = genes.filter(_GENE_COLUMNS)
    for name in shown.select_dtypes("float"):
        shown[name] = [float(f"{value:.3g}") for value in shown[name]]
    rows = shown.astype(object).where(shown.notna(), None)
    n_significant = int((genes["q_value"] < SIGNIFICANT_Q).sum())
    return {"columns": list(shown), "rows": rows.to_numpy().tolist(), "nSignificant": n_significant}


def _paired_facts(results: Results) -> dict[str, Any]:
    genes = results.table("genes")
    significant = genes[genes["q_value"] < SIGNIFICANT_Q]
    q_values = results.snps([f"{model}_q" for model in MODELS])
    facts = {
        "n_genes": len(genes),
        "significant": significant,
        "n_alone": int((significant["n_supporting"] < 2).sum()),
        "best": genes.iloc[0],
        "gene_data": _gene_data(genes),
        "snp_hits": (q_values < SIGNIFICANT_Q).sum().to_dict(),
        "calibration": results.record("calibration"),
        "retention": results.record("retention"),
        "sets": {},
    }
    for name, columns in _SET_TABLES.items():
        if name in results:
            ranked = results.table(name, [*columns, *_SET_COLUMNS])
            n_significant = int((ranked["q_value"] < SIGNIFICANT_Q).sum())
            facts["sets"][name] = (ranked.head(_TOP_ROWS), n_significant, len(ranked))
    if "segments" in results:
        segments = results.table("segments", CHAIN_COLUMNS)
        doubtful = (segments.filter(like="_rhat") > _DOUBTFUL_RHAT).any(axis=1)
        doubtful |= (segments.filter(like="_distance") > _DOUBTFUL_DISTANCE).any(axis=1)
        facts["chains"] = (int(doubtful.sum()), len(segments), _DOUBTFUL_RHAT, _DOUBTFUL_DISTANCE)
    if "auc" in results:
        listed = results.table("listed")
        facts["auc"], facts["listed"] = results.table("auc"), listed["status"].value_counts()
        facts["unmatched"] = listed["gene"][listed["status"] == "unmatched"].fillna("NA").tolist()
    return facts


def render_page(
    results: Results, record: Mapping[str, Any], figures: Mapping[str, Path], locus_folder: Path
) -> str:
    resources = workflow_folder() / "resources"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["cell"] = _cell
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    steps = results.table("steps")
    hits = results.table("hits") if "hits" in results else None
    return environment.get_template("report/page.html").render(
        record=record,
        settings=record["settings"],
        steps=steps,
        kept=steps.groupby("unit")["remaining"].last().to_dict(),
        paired=_paired_facts(results) if "genes" in results else None,
        hits=hits,
        shown_hits=None if hits is None else hits[_HIT_COLUMNS].head(_MOST_HITS),
        thresholds=None if hits is None else results.table("thresholds"),
        figures={name: _embedded(path) for name, path in figures.items()},
        loci=[(own.target, _embedded(locus_folder / own.figure_name)) for own in results.loci()],
        level=SIGNIFICANT_Q,
    )
