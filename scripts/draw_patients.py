"""Draw the patients: as densities to share, and one by one under private/."""

from job import Job, run
from pairgwas.report.patient_figures import draw_patients
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return draw_patients(job.study, job.params.limits)


if __name__ == "__main__":
    run(main)
