"""Choose the panel of common SNPs, and check each pair on it."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.cohort.pair_checks import PairLimits, check_pairs
from pairgwas.cohort.panel import choose_panel
from pairgwas.inputs.roster import require_patients
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, roster = Store(job.input.store), tables.load(job.input.roster)
    panel = choose_panel(store, store.columns(roster["normal"][roster["reason"] == ""]))
    patients = check_pairs(store, panel, roster, PairLimits(**job.params.limits))
    require_patients(patients)
    tables.save(job.output.panel, panel)
    tables.save(job.output.patients, patients)


run(main)
