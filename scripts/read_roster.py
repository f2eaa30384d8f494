"""Match the study's tables to the samples."""

from job import Job, run
from pairgwas.people.roster import read_roster
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return read_roster(job.study, job.params.kind, dict(job.input.items()), job.say)


if __name__ == "__main__":
    run(main)
