"""Filter the SNPs, take their nine counts, and account for all that was removed."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.errors import InputError
from pairgwas.cohort.attrition import attrition, call_attrition, in_words, patient_attrition
from pairgwas.cohort.snp_filters import REASONS, SnpLimits, filter_snps, unusable_sites
from pairgwas.store.reader import Store


def main(job: Job) -> None:
    store, patients = Store(job.input.store), tables.load(job.input.patients)
    excluded = [unusable_sites(store)]
    n_kept = 0

    def kept_blocks() -> Iterator[pd.DataFrame]:
        nonlocal n_kept
        limits = SnpLimits(**job.params.limits)
        for kept, dropped in filter_snps(store, patients[patients["reason"] == ""], limits):
            n_kept += len(kept)
            excluded.append(dropped)
            yield kept

    tables.save(job.output.snps, kept_blocks())
    removed = Counter(dict(sorted(excluded[0]["reason"].value_counts().items())))
    removed.update(dict.fromkeys(REASONS, 0))
    for dropped in excluded[1:]:
        removed.update(dropped["reason"].value_counts().to_dict())
    steps = pd.concat(
        [
            patient_attrition(patients),
            attrition("SNPs", n_kept, removed),
            *call_attrition(store.verdicts),
        ]
    )
    if n_kept == 0:
        raise InputError(f"No SNP passed the filters.\n{in_words(steps)}")
    tables.save(job.output.steps, steps)
    tables.write_tsv(job.output.table, steps)
    tables.write_tsv(job.output.excluded, excluded)


run(main)
