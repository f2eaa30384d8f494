"""How the jobs' memory grows with a study. The rules' requests rest on it."""

import tracemalloc

import pytest

from job import Job
from pairgwas.association.sets.outputs import SNP_TABLE
from support.stages import selected_cohort
from trials import pipeline

PAIRS, SNPS_PER_CHROMOSOME = 1500, 1000


def peaks_by_script(tmp_path, monkeypatch, chromosomes):
    """The most bytes that each job after QC holds in Python objects and arrays."""
    sizes = {"pairs": PAIRS, "chromosomes": chromosomes, "snps": chromosomes * SNPS_PER_CHROMOSOME}
    _, study = selected_cohort(tmp_path, **sizes)
    peaks, perform = {}, Job.perform

    def traced(job, main):
        tracemalloc.start()
        try:
            perform(job, main)
            peaks[main.__module__] = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with monkeypatch.context() as patch:
        patch.setattr(Job, "perform", traced)
        pipeline.make(study, [SNP_TABLE], engine="exact")
    return peaks


@pytest.mark.slow
def test_no_job_holds_the_genotypes_of_more_than_a_chromosome(tmp_path, monkeypatch):
    """More chromosomes may add rows of tables, but not a byte for each patient and SNP."""
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    pipeline.make(selected_cohort(tmp_path, pairs=100, snps=2000)[1], [SNP_TABLE], engine="exact")
    few, many = (peaks_by_script(tmp_path, monkeypatch, number) for number in (2, 8))
    per_snp = {name: (many[name] - few[name]) // (6 * SNPS_PER_CHROMOSOME) for name in many}
    assert max(few.values()) > PAIRS * SNPS_PER_CHROMOSOME  # the arrays are seen
    assert max(per_snp.values()) < PAIRS, per_snp
