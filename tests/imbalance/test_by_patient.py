import numpy as np
import pytest

from pairgwas.core.memory.scratch import OnDisk
from pairgwas.imbalance.by_patient import gather
from pairgwas.imbalance.phasing.given import given_phase
from pairgwas.imbalance.phasing.phaser import Phase, phase
from pairgwas.io.store.fields import DEPTHS
from pairgwas.io.store.packing import FIRST_HAS_A, as_calls
from support.fits import assert_same_fits, fit_block, simulated


def test_each_patient_gets_the_values_at_their_own_heterozygotes():
    random = np.random.default_rng(1)
    values = random.integers(0, 1 << 32, (20_000, 7), np.uint32)
    first = (random.random(values.shape) < [0, 1, 0.3, 0.001, 0.5, 1, 0]).astype(np.uint8)
    [gathered] = gather(Phase(first, first), lambda rows: [values[rows]], np.uint32)
    for patient, found in enumerate(gathered):
        assert np.array_equal(found, values[first[:, patient] == 1, patient])


@pytest.mark.parametrize(("call_field", "is_given"), [(None, True), (DEPTHS, False)])
def test_a_fit_is_the_same_in_small_blocks_on_disk(monkeypatch, call_field, is_given):
    [block] = simulated(assay="genome", pairs=150, snps=1500, tumor_in_normal=0.1).chromosomes()

    def fit():
        calls, positions = (block.normals, block.tumors), block.sites.pos.to_numpy()
        codes = FIRST_HAS_A + block.first_haplotype
        phased = given_phase(*calls, positions, codes) if is_given else phase(block.normals)
        return phased, fit_block(block, call_field, given=phased)

    _, in_memory = fit()
    monkeypatch.setattr("pairgwas.core.memory.scratch.MOST_HELD_BYTES", 0)
    monkeypatch.setattr("pairgwas.io.store.packing.rows_per_block", lambda n_samples: 97)
    monkeypatch.setattr("pairgwas.imbalance.phasing.phaser._SNPS_PER_WINDOW", 200)
    phased, on_disk = fit()
    assert isinstance(phased.first, OnDisk) and in_memory.snps.n_informative.max() > 5
    assert_same_fits(in_memory, on_disk)


@pytest.mark.parametrize("value", [-255, -1, 4, 256])
def test_a_value_that_is_no_call_is_refused_before_it_can_wrap_into_one(value):
    with pytest.raises(ValueError, match="copies of B"):
        as_calls(np.array([[0, value]]))
