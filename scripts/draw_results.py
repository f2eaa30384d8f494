"""Draw the figures of the results."""

from pathlib import Path

from job import Job, run
from pairgwas.base.files import atomically
from pairgwas.report import genome_figures, score_figures
from pairgwas.report.locus_figure import draw_locus
from pairgwas.report.results import Results
from pairgwas.report.style import save_figure


def main(job: Job) -> None:
    results = Results(dict(job.input.items()))
    drawers = {
        "manhattan": genome_figures.draw_manhattan,
        "qq": genome_figures.draw_qq,
        "association": genome_figures.draw_association,
        "length": score_figures.draw_length,
        "roc": score_figures.draw_roc,
        "impact": score_figures.draw_impact,
        "chains": score_figures.draw_chains,
    }
    for path in job.output.figures[::2]:
        save_figure(drawers[Path(path).stem](results), path)
    with atomically(job.output.loci) as folder:
        folder.mkdir()
        for locus in results.loci():
            save_figure(draw_locus(locus), folder / locus.figure_name)


run(main)
