"""Draw the figures of the results."""

from pathlib import Path

from pairgwas.report import genome_figures, score_figures
from pairgwas.report.locus_figure import draw_locus
from pairgwas.report.outputs import LOCI, LOCUS_FIGURES, LOCUS_NODES, LOCUS_SNPS, RESULT_FIGURES
from pairgwas.study.study import Study
from pairgwas.study.writing import Parts

_DRAWERS = {
    "manhattan": genome_figures.draw_manhattan,
    "qq": genome_figures.draw_qq,
    "association": genome_figures.draw_association,
    "length": score_figures.draw_length,
    "roc": score_figures.draw_roc,
    "impact": score_figures.draw_impact,
    "chains": score_figures.draw_chains,
}


def draw_results(study: Study) -> Parts:
    for figure, needed in RESULT_FIGURES.items():
        if needed in study:
            yield figure, _DRAWERS[Path(figure.paths[0]).stem](study)
    details = study.load(LOCUS_SNPS), study.load(LOCUS_NODES)
    for locus in study.load(LOCI).itertuples():
        snps, nodes = (own[own["locus"] == locus.locus].reset_index() for own in details)
        name = "".join(c if (c.isascii() and c.isalnum()) or c == "-" else "_" for c in locus.name)
        yield LOCUS_FIGURES, (f"{locus.locus:02d}_{name[:40]}", draw_locus(locus, snps, nodes))
