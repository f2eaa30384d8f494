"""Count the predicted effects of mutations in the top genes."""

from job import Job, run
from pairgwas.downloads.gdc import listed_files
from pairgwas.evaluation.impact import count_impact
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    paths = job.input.get("mutations") or listed_files(job.input.listing[0])
    return count_impact(job.study, paths, job.params.top, job.params.seed)


if __name__ == "__main__":
    run(main)
