"""Draw the figures of the results."""

from job import Job, run
from pairgwas.report.drawing import draw_results
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return draw_results(job.study)


if __name__ == "__main__":
    run(main)
