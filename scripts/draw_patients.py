"""Draw the patients: as densities to share, and one by one under private/."""

from pathlib import Path

from job import Job, run
from pairgwas.base import tables
from pairgwas.report.patient_figures import draw_each_patient, draw_pair_checks, draw_pca
from pairgwas.report.style import save_figure


def main(job: Job) -> None:
    patients, limits = tables.load(job.input.patients), job.params.limits
    drawers = {
        "pca": lambda: draw_pca(patients),
        "pair_checks": lambda: draw_pair_checks(patients, limits),
    }
    for path in job.output.shared[::2]:
        save_figure(drawers[Path(path).stem](), path)
    save_figure(draw_each_patient(patients), job.output.private[0])


run(main)
