import numpy as np
import pytest

from pairgwas.cli import main
from support.scans import simulated


def shares_and_depths(block):
    depths = block.signal.sum(axis=2, dtype=float)
    return np.hsplit(block.signal[..., 1] / np.maximum(depths, 1), 2), np.hsplit(depths, 2)


def test_reads_are_as_biased_as_real_exomes():
    """Those have REF at 52 to 54%, sites with an sd of 0.06, and a correlation of 0.86."""
    [block] = simulated("exomes", loh=0, duplications=0, paralogs=0).chromosomes()
    shares, (normal_depths, tumor_depths) = shares_and_depths(block)
    is_heterozygous = block.alleles.sum(axis=2) == 1
    normal, tumor = (np.average(own, 1, is_heterozygous + 1e-9) for own in shares)
    assert [normal_depths.mean(), tumor_depths.mean()] == pytest.approx([35, 60], rel=0.06)
    assert 0.46 < normal.mean() < 0.48
    assert normal.std() == pytest.approx(0.06, abs=0.01)
    assert (np.abs(normal - 0.5) > 0.2).mean() == pytest.approx(0.03, abs=0.01)
    assert np.corrcoef(normal, tumor)[0, 1] == pytest.approx(0.86, abs=0.06)


def test_formalin_turns_c_to_t_in_tumors_alone():
    [block] = simulated("FFPE", pairs=100, snps=1000, paralogs=0).chromosomes()
    (normal, tumor), _ = shares_and_depths(block)
    is_ref = block.alleles.sum(axis=2) == 0
    can_turn = (block.sites.ref + block.sites.alt).isin(["CT", "GA"]).to_numpy()[:, None]
    assert tumor[is_ref & can_turn].mean() == pytest.approx(0.017, abs=0.005)
    assert max(tumor[is_ref & ~can_turn].mean(), normal[is_ref].mean()) < 0.002


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format gatk", "--format gatk needs --assay exome or genome"),
        ("--assay baf --ffpe 1", "--ffpe needs --assay exome or genome"),
        ("--assay exome --mechanism losses", "--assay exome needs --mechanism shares"),
    ],
)
def test_options_that_need_reads_are_refused_without(tmp_path, capsys, options, message):
    assert main(["simulate", str(tmp_path / "s"), *options.split()]) == 1
    assert message in capsys.readouterr().err
