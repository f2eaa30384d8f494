"""Keep the patients of one ancestry, and list everyone with a reason."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.cohort.ancestry import select_ancestry
from pairgwas.inputs.labels import check_keep
from pairgwas.inputs.roster import require_patients
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, panel = Store(job.input.store), tables.load(job.input.panel)
    checked = tables.load(job.input.patients)
    check_keep(job.params.keep, checked["label"])
    patients = select_ancestry(store, panel, checked, job.params.keep, job.params.pcs)
    require_patients(patients)
    kept = (patients["reason"] == "").astype(bool)
    tables.save(job.output.patients, patients)
    tables.save(
        job.output.cohort, patients.loc[kept, ["patient", "normal", "tumor", "status", "stratum"]]
    )
    patients.insert(1, "kept", kept)
    tables.write_tsv(
        job.output.table, patients.replace({"reason": {"": None}, "label": {"": None}})
    )


run(main)
