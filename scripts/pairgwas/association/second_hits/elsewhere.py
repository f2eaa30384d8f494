"""The carriers' reads that the normals' VCFs lack: from the tumors' VCFs, or from alignments."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pairgwas.association.second_hits import outputs as out
from pairgwas.association.second_hits.reading import VARIANT, pairs_of
from pairgwas.core.tables.parquet import empty
from pairgwas.core.threads import in_threads
from pairgwas.io.consequences.effects import normalized
from pairgwas.io.readers.alignments.counting import Filters, Targets, ref_and_alt
from pairgwas.io.readers.alignments.files import AlignmentFile, open_all
from pairgwas.io.readers.alignments.remembering import counts_at
from pairgwas.io.readers.outputs import REMEMBERED_COUNTS
from pairgwas.io.readers.vcf.cells import ChosenCells, non_reference, records_of
from pairgwas.io.readers.vcf.header import open_vcf
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts

_READS = ["ref_reads", "alt_reads"]
_LEAST_WITHOUT_CARRIERS = 0.002  # of the records, in a file that was called at given sites


def _from_vcf(path: str, build: str, waiting: pd.DataFrame, of_tumor: Mapping) -> pd.DataFrame:
    """A file of the tumors' own variants lacks one that its only carrier lost altogether. That
    would pass for a preference, so one that its only carrier kept altogether is left out too."""
    header, lines = open_vcf(path, build)
    if not (here := [of_tumor[sample] for sample in header.samples if sample in of_tumor]):
        return empty(out.TUMOR_READS)
    wanted, everyone = waiting.iloc[np.concatenate(here)], np.ones(len(header.samples), bool)
    columns = pd.Index(header.samples).get_indexer(wanted["tumor"])
    by_variant, cells = wanted.groupby(VARIANT).indices, ChosenCells(path, 0)
    found, is_alone, n_records, n_without_carriers = [], [], 0, 0
    for record in records_of(lines):
        n_carriers = len(non_reference(record.cells, everyone, 1))  # none, one, or more
        n_records, n_without_carriers = n_records + 1, n_without_carriers + (n_carriers == 0)
        for number, alt in enumerate(record.alts, 1):
            for row in by_variant.get((record.chrom, *normalized(record.pos, record.ref, alt)), ()):
                cells.add(record, number, columns[row], -1)
                found.append(row)
                is_alone.append(n_carriers == 1)
    calls, reads = cells.parse()
    rows = wanted.iloc[found].drop(columns="tumor").reset_index(drop=True).assign(tissue="tumor")
    rows[_READS] = reads[:, 0].astype(int)
    on_its_chromosomes = wanted["chrom"].isin(rows["chrom"]).sum()
    lacks_some = len(set(found)) < on_its_chromosomes
    is_censored = lacks_some and n_without_carriers < _LEAST_WITHOUT_CARRIERS * n_records
    return rows[~(is_censored & np.array(is_alone, bool) & (calls == 2))]


def read_tumors_elsewhere(study: Study, paths: Sequence[str], build: str) -> Parts:
    """The reads of the carriers whose tumors are in other VCFs than their normals."""
    yield out.TUMOR_READS, empty(out.TUMOR_READS)
    parts = study.batches(out.CARRIER_READS, ["patient", *VARIANT, "tumor_is_elsewhere"])
    waiting = pd.concat(rows[rows.pop("tumor_is_elsewhere")] for rows in parts).drop_duplicates()
    waiting["tumor"] = waiting["patient"].map(pairs_of(study).set_index("patient")["tumor"])
    of_tumor = waiting.groupby("tumor").indices
    for path in paths if len(waiting) else []:
        yield out.TUMOR_READS, _from_vcf(path, build, waiting, of_tumor)


def count_carriers(
    study: Study, files: Mapping[str, Sequence[str]], build: str, filters: Filters
) -> Parts:
    """Each file of a batch of alignments is read at its own patient's variants alone."""
    yield out.COUNTED_CARRIERS, empty(out.COUNTED_CARRIERS)
    samples = pairs_of(study).melt("patient", ["normal", "tumor"], "tissue", "sample")
    opened = [file for file in open_all(files, build) if (samples["sample"] == file.sample).any()]
    samples = samples.set_index("sample").loc[[file.sample for file in opened]]
    parts = study.batches(out.CARRIER_READS, ["patient", *VARIANT])
    carried = pd.concat(rows[rows["patient"].isin(samples["patient"])] for rows in parts)
    of_patient = carried.groupby("patient").indices

    def count(file: AlignmentFile) -> pd.DataFrame:
        patient, tissue = samples.loc[file.sample, ["patient", "tissue"]]
        rows = carried.iloc[of_patient.get(patient, [])].drop_duplicates(ignore_index=True)
        targets, folder = Targets.of(rows), study.place_of(REMEMBERED_COUNTS)
        counts, _ = counts_at(file, targets, filters, folder)
        rows[_READS] = ref_and_alt(rows, counts).astype(int)
        return rows.assign(tissue=tissue)

    yield from ((out.COUNTED_CARRIERS, rows) for rows in in_threads(count, opened))
