"""The haplotype test between the store and its tables."""

import numpy as np
import pandas as pd
import pytest

from pairgwas.association.outputs import HAPLOTYPE_RECORD, HAPLOTYPE_TESTS
from pairgwas.core.errors import InputError
from pairgwas.imbalance.phasing.phaser import SWITCH_CHANCES
from pairgwas.imbalance.phasing.sources import phase_of_pairs
from pairgwas.io.store.packing import UNPHASED
from pairgwas.io.study import Study
from pairgwas.qc.outputs import SNPS
from pairgwas.simulate.cohort import Cohort
from support.genotypes import build_store, write
from support.stages import selected_cohort
from support.studies import read
from trials import pipeline


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    sizes = {"pairs": 600, "snps": 8000, "chromosomes": 4, "planted": 4, "odds": 4}
    cohort, study = selected_cohort(tmp_path_factory.mktemp("fit"), "dead probes", **sizes)
    pipeline.scan(study)
    return cohort, study


@pytest.mark.parametrize("phase", ["input", "builtin"])
def test_the_odds_are_for_the_effect_allele(fitted, phase):
    cohort, study = fitted
    pipeline.scan(study, phase)
    causal = study.snps([SNPS, HAPLOTYPE_TESTS]).merge(pd.DataFrame(cohort.planted), on="snp")
    sides = np.where(causal.effect_allele == causal.favored_allele, 1, -1)
    assert len(causal) >= 3
    assert (causal.retention_p < 1e-5).all()
    assert np.exp(np.mean(sides * np.log(causal.retention_odds))) == pytest.approx(4, rel=0.25)


def test_masked_snps_are_listed_with_the_reason(fitted):
    study = fitted[1]
    listed = read(study.folder / "silenced_snps.tsv")
    snps = study.snps([SNPS]).set_index("snp").loc[listed.snp]
    lost = snps.n10 + snps.n12
    assert len(listed) == study.record(HAPLOTYPE_RECORD)["n_masked"] > 50
    assert listed.reason.str.startswith("silenced: often called homozygous").all()
    assert (lost / (lost + snps.n11)).min() > 0.15


def test_detected_shares_follow_from_the_segments(fitted):
    study = fitted[1]
    segments = read(study.folder / "private/loh_segments.tsv.gz")
    rates = read(study.folder / "private/loh_rates.tsv").set_index("patient")
    for _, window in read(study.folder / "loh_frequency.tsv")[::9].iterrows():
        inside = study.load(SNPS).query(
            "chrom == @window.chrom and @window.start <= pos <= @window.end"
        )
        over = segments[segments.chrom == window.chrom]
        covering = [((over.start <= pos) & (pos <= over.end)).sum() for pos in inside.pos]
        assert window.loh_frequency == pytest.approx(np.mean(covering) / len(rates), rel=1e-4)
    detected = segments.groupby("patient").n_heterozygous.sum()
    expected = (rates.detected_share * rates.n_heterozygous)[detected.index]
    assert detected.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-4)
    assert rates.detected_share.mean() > 0.2


@pytest.mark.parametrize("bias", [0, 0.15])
def test_the_reference_bias_is_that_of_the_calls(tmp_path, bias):
    sizes = {"pairs": 400, "snps": 8000, "chromosomes": 1}
    cohort, study = selected_cohort(tmp_path, "probe offsets", ref_lean=bias, **sizes)
    pipeline.scan(study)
    [block] = Cohort(cohort.settings).chromosomes()
    kept_allele = np.where(block.kept == 0, block.alleles[..., 0], block.alleles[..., 1])
    imbalanced = (block.normals == 1) & (block.kept >= 0)
    ref, alt = ((block.tumors[imbalanced & (kept_allele == a)] == 2 * a).mean() for a in (0, 1))
    assert study.record(HAPLOTYPE_RECORD)["reference_bias"] == pytest.approx(ref / alt, rel=0.08)


def test_phase_is_not_carried_across_phase_sets(tmp_path):
    normals = ["0|1:1", "0/1:.", "1|0:1", "0|0:.", "0|1:9", "0|1:9", "0|1:1"]
    lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tN\tT"]
    lines += [f"1\t{i + 1}000\t.\tA\tG\t.\t.\t.\tGT:PS\t{n}\t0/1:." for i, n in enumerate(normals)]
    vcf = write(tmp_path / "a.vcf", "\n".join(lines) + "\n")
    study = Study(build_store(tmp_path, vcf=[vcf]).folder.parents[1])
    snps = study.store.sites(1).assign(chrom=1, row=range(7))
    calls = [study.store.calls(1, np.arange(7), study.store.columns([name])) for name in "NT"]
    phase = phase_of_pairs(
        study, "input", snps, pd.DataFrame({"normal": ["N"], "tumor": ["T"]}), *calls
    )
    assert np.flatnonzero(phase.first != UNPHASED).tolist() == [0, 2, 4, 5, 6]
    assert (SWITCH_CHANCES[phase.sureness[:][[2, 4, 5, 6], 0]] == 0.5).tolist() == [
        False,
        True,
        False,
        True,
    ]


def test_a_study_with_nothing_phased_is_refused(monkeypatch, tmp_path):
    _, study = selected_cohort(tmp_path, pairs=20, snps=200, chromosomes=1)
    monkeypatch.setattr(type(study.store), "phase", lambda _, __, r, c: np.zeros((len(r), len(c))))
    with pytest.raises(InputError, match="no kept normal is phased"):
        pipeline.scan(study, "input")
