"""Draw the figures of the results."""

from pathlib import Path

from pairgwas.report import genome_figures, score_figures
from pairgwas.report.outputs import RESULT_FIGURES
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
