"""Find the independent signals, and each gene's effect."""

from job import Job, run
from pairgwas.findings.stages import find_signals
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return find_signals(job.study)


if __name__ == "__main__":
    run(main)
