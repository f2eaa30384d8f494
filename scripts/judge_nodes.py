"""Set the permutation thresholds, and list the hits."""

from job import Job, run
from pairgwas.forest.stages import judge_nodes
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return judge_nodes(job.study, job.params.alpha)


if __name__ == "__main__":
    run(main)
