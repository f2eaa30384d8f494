"""Match the study's tables to the samples in the genotypes' headers."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import name_some
from pairgwas.inputs.roster import roster_of


def main(job: Job) -> None:
    roster = roster_of(job.params.kind, dict(job.input.items()), job.params.build)
    roster.require_complete()
    if unmatched := roster.unmatched_exclusions:
        job.say(f"On the exclude list, but not in the study: {name_some(unmatched)}")
    tables.save(job.output.patients, roster.patients)
    tables.write_tsv(job.output.unused, roster.unused)


run(main)
