"""The report: one HTML page that needs no network, and that names no patient and no input file."""

import base64
import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from scipy.special import chdtrc

from pairgwas import __version__
from pairgwas.annotation.outputs import REFFLAT_RECORD
from pairgwas.base.config import workflow_folder
from pairgwas.cohort.outputs import FILTERS, PATIENTS, SNPS
from pairgwas.evaluation.outputs import AUC, LISTED_GENES
from pairgwas.forest.outputs import HITS, THRESHOLDS
from pairgwas.haplotypes.outputs import RETENTION, RETENTION_RECORD
from pairgwas.model.multiple_testing import benjamini_hochberg
from pairgwas.model.outputs import LOH_CALIBRATION, MODEL_TESTS, MODELS
from pairgwas.report import outputs as out
from pairgwas.sets.outputs import (
    CHAIN_COLUMNS,
    DOMAINS,
    GENES,
    PATHWAYS,
    SAMPLED_SEGMENTS,
    SCORES,
    SEGMENTS,
    TESTS,
    TREES,
)
from pairgwas.sets.ranking import SIGNIFICANT_Q, tests_of
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts
from pairgwas.tables.declare import Table

_PACKAGES = ("numpy", "scipy", "numba", "pandas", "pyranges", "scikit-allel", "matplotlib")
_GENE_COLUMNS = ["gene", "chrom", "n_snps", "n_supporting", "lead_snp", "p_value"]
_GENE_COLUMNS += ["q_value", *TESTS, *SCORES]
_SET_COLUMNS = ["n_snps", "lead_snp", "p_value", "q_value", "loh_multi", "published_multi"]
_SET_TABLES = {
    "trees": (TREES, ["region", "chrom", "start", "end", "genes"]),
    "pathways": (PATHWAYS, ["pathway", "n_genes", "lead_gene"]),
    "domains": (DOMAINS, ["domain", "genes"]),
}
_HIT_COLUMNS = ["node", "chrom", "pos", "layer", "df", "p_value", "p_adjusted", "snps"]
_TOP_ROWS, _MOST_HITS = 10, 50
_DOUBTFUL_RHAT, _DOUBTFUL_DISTANCE = 1.05, 0.03
_DOUBTFUL_CONTROL, _SOME_CONTAMINATION = 0.001, 0.02


def _record(study: Study, table: Table) -> dict[str, Any]:
    return study.record(table) if table in study else {}


def _ref_lean(study: Study) -> float | None:
    lean = _record(study, RETENTION_RECORD).get("ref_lean")
    return None if pd.isna(lean) else lean


def _run_record(study: Study, settings: Mapping[str, Any]) -> dict[str, Any]:
    """How the results were made."""
    versions = {"pairgwas": __version__, "python": platform.python_version()}
    return {
        "versions": versions | {package: version(package) for package in _PACKAGES},
        "seed": settings["seed"],
        **_record(study, REFFLAT_RECORD),
        "tau": _record(study, LOH_CALIBRATION).get("tau"),
        "retention_tau": _record(study, RETENTION_RECORD).get("tau"),
        "ref_lean": _ref_lean(study),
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


def _is_weak(n_informative: int, n_genes: int) -> bool:
    """Whether a gene would fall short even if all these patients favored one allele."""
    return chdtrc(1, n_informative) * max(n_genes, 1) > SIGNIFICANT_Q


def _control(study: Study, significant: pd.DataFrame) -> dict[str, Any] | None:
    """What the haplotype test finds in the normals, and the significant genes that it touches."""
    if RETENTION not in study or "control_p" not in study.columns_of(RETENTION):
        return None
    snps = study.snps([SNPS, RETENTION], ["snp", "control_p"])
    leaning = snps["snp"][snps["control_p"] < _DOUBTFUL_CONTROL]
    q = benjamini_hochberg(snps["control_p"].fillna(1).to_numpy())
    return {
        "n_tested": int(snps["control_p"].count()),
        "n_significant": int((q < SIGNIFICANT_Q).sum()),
        "genes": significant["gene"][significant["lead_snp"].isin(leaning)].tolist(),
    }


def _contamination(study: Study) -> dict[str, Any] | None:
    patients = study.load(PATIENTS).reindex(columns=["reason", "contamination"])
    kept = patients["contamination"][patients["reason"] == ""].dropna()
    if kept.empty:
        return None
    return {
        "median": kept.median(),
        "n_some": int((kept > _SOME_CONTAMINATION).sum()),
        "some": _SOME_CONTAMINATION,
        "n_dropped": int((patients["reason"] == "contaminated").sum()),
    }


def _paired_facts(study: Study) -> dict[str, Any]:
    genes, ranking = study.load(GENES), tests_of(study).ranking
    significant = genes[genes["q_value"] < SIGNIFICANT_Q]
    q_values = study.load(MODEL_TESTS, [f"{model}_q" for model in MODELS])
    retention, n_tested = _record(study, RETENTION_RECORD), int(genes[ranking].count())
    facts = {
        "n_genes": len(genes),
        "n_tested": n_tested,
        "is_weak": bool(retention) and _is_weak(retention["median_informative"], n_tested),
        "ref_lean": _ref_lean(study),
        "significant": significant,
        "n_alone": int((significant["n_supporting"] < 2).sum()),
        "best": genes.iloc[0],
        "gene_data": _gene_data(genes),
        "snp_hits": (q_values < SIGNIFICANT_Q).sum().to_dict(),
        "calibration": _record(study, LOH_CALIBRATION),
        "retention": retention,
        "control": _control(study, significant),
        "contamination": _contamination(study),
        "sets": {},
    }
    for name, (table, columns) in _SET_TABLES.items():
        if table in study:
            ranked = study.load(table, [*columns, *_SET_COLUMNS, ranking])
            n_tested, n_significant = (
                ranked.pop(ranking).count(),
                (ranked["q_value"] < SIGNIFICANT_Q).sum(),
            )
            facts["sets"][name] = (ranked.head(_TOP_ROWS), int(n_significant), int(n_tested))
    if SAMPLED_SEGMENTS in study:
        segments = study.load(SEGMENTS, CHAIN_COLUMNS)
        doubtful = (segments.filter(like="_rhat") > _DOUBTFUL_RHAT).any(axis=1)
        doubtful |= (segments.filter(like="_distance") > _DOUBTFUL_DISTANCE).any(axis=1)
        facts["chains"] = (int(doubtful.sum()), len(segments), _DOUBTFUL_RHAT, _DOUBTFUL_DISTANCE)
    if AUC in study:
        listed = study.load(LISTED_GENES)
        facts["auc"], facts["listed"] = study.load(AUC), listed["status"].value_counts()
        facts["unmatched"] = listed["gene"][listed["status"] == "unmatched"].tolist()
    return facts


def _render_page(study: Study, record: Mapping[str, Any]) -> str:
    resources = workflow_folder() / "resources"
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["cell"] = _cell
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    steps = study.load(FILTERS)
    hits = study.load(HITS) if HITS in study else None
    shared = [own for own in (out.PCA, out.PAIR_CHECKS, *out.RESULT_FIGURES) if own in study]
    pictures = [study.paths(figure)[0] for figure in shared]
    locus_folder = (study.folder / out.LOCUS_FIGURES.pattern).parent
    locus_names = study.paths(out.LOCUS_FIGURES)[0].read_text().split()
    locus_pictures = [_embedded(locus_folder / f"{name}.png") for name in locus_names]
    return environment.get_template("report/page.html").render(
        record=record,
        settings=record["settings"],
        steps=steps,
        kept=steps.groupby("unit")["remaining"].last().to_dict(),
        paired=_paired_facts(study) if GENES in study else None,
        hits=hits,
        shown_hits=None if hits is None else hits[_HIT_COLUMNS].head(_MOST_HITS),
        thresholds=None if hits is None else study.load(THRESHOLDS),
        has_pca=study.load(PATIENTS, ["PC1"])["PC1"].notna().any(),
        figures={path.stem: _embedded(path) for path in pictures},
        loci=list(zip(study.load(out.LOCI).itertuples(), locus_pictures, strict=True)),
        level=SIGNIFICANT_Q,
    )


def write_report(study: Study, settings: Mapping[str, Any]) -> Parts:
    record = _run_record(study, settings)
    yield out.REPORT, _render_page(study, record).encode()
    yield out.RUN_RECORD, (json.dumps(record, indent=1) + "\n").encode()
