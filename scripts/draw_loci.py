"""Draw the best loci."""

from job import Job, run
from pairgwas.report.locus_figure import draw_loci
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return draw_loci(job.study)


if __name__ == "__main__":
    run(main)
