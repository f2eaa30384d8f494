"""Find the haplotypes that one shard's tumors kept."""

from job import Job, run
from pairgwas.retention.stages import scan_tumors
from pairgwas.study.writing import Parts


def main(job: Job) -> Parts:
    return scan_tumors(job.study)


if __name__ == "__main__":
    run(main)
