import numpy as np
import pytest

from pairgwas.imbalance.fitted import D_SCALE
from pairgwas.imbalance.fitting import fit_chromosome
from pairgwas.imbalance.phasing.given import given_phase
from pairgwas.imbalance.phasing.phaser import SWITCH_CHANCES, phase
from pairgwas.imbalance.phasing.sweep import first_places, sweep
from pairgwas.io.annotation.genetic_map import GeneticMap
from pairgwas.io.store.packing import FIRST_HAS_A, FIRST_HAS_B, MISSING, UNPHASED
from pairgwas.simulate.mosaics import read_reference
from support import plain_haplotypes
from support.fits import other_way_round, simulated


def links(phased, true_first):
    """For each link, whether it is a switch, and the chance of one that was given."""
    person, snp = np.nonzero(phased.first[:].T)
    agrees = (phased.first[snp, person] == FIRST_HAS_B) == true_first[snp, person]
    is_link = person[1:] == person[:-1]
    return np.diff(agrees)[is_link], SWITCH_CHANCES[phased.sureness[:][snp, person]][1:][is_link]


@pytest.mark.parametrize("people", [2, 5, 30, 150])
def test_the_sweep_matches_its_plain_twin(people):
    random = np.random.default_rng(people)
    [block] = simulated(pairs=people, snps=120, dropouts=0.05).chromosomes()
    flip, votes = random.random(120) < 0.5, np.zeros(block.normals.shape, np.int8)
    sweep(block.normals, flip, np.arange(120), first_places(people), votes)
    assert (block.normals == MISSING).any()
    assert np.array_equal(votes, plain_haplotypes.sweep(other_way_round(block.normals, flip)))


def test_links_are_as_sure_as_they_claim():
    [block] = simulated(spacing=1000).chromosomes()
    calls = block.alleles.sum(axis=2, dtype=np.uint8)
    phased = phase(calls)
    switched, chance = links(phased, block.alleles[..., 0])
    assert np.array_equal(phased.first != UNPHASED, calls == 1)
    assert switched.mean() < 0.035
    assert chance.mean() == pytest.approx(switched.mean(), rel=0.4)
    assert (chance < 0.01).mean() > 0.7
    assert switched[chance < 0.01].mean() < 0.002


def test_voting_on_missing_calls_beats_taking_the_common_homozygote():
    [block] = simulated(spacing=1000).chromosomes()
    calls = block.alleles.sum(axis=2, dtype=np.uint8)
    missing = np.random.default_rng(1).random(calls.shape) < 0.05
    common = 2 * (calls.mean(axis=1, keepdims=True) > 1)
    voted, guessed = (
        links(phase(np.where(missing, filler, calls)), block.alleles[..., 0])[0].mean()
        for filler in (MISSING, common)
    )
    assert voted < 0.9 * guessed


def test_switch_errors_on_a_coalescent_cohort(data):
    panel = read_reference(str(data / "genotypes/coalescent807_chr22.vcf.gz"), GeneticMap())
    first, second = np.hsplit(panel.alleles, 2)
    switched, chance = links(phase(first + second), first)
    assert switched.mean() <= 0.02
    assert (chance < 0.01).mean() > 0.85
    assert switched[chance < 0.01].mean() < 0.002


@pytest.mark.parametrize("switch_error", [0.002, 0.02, 0.1])
def test_the_switch_chance_of_given_phase_is_fitted(switch_error):
    [block] = simulated("plain", loh=0.4, switch_error=switch_error).chromosomes()
    codes = FIRST_HAS_A + block.first_haplotype
    phased = given_phase(block.normals, block.tumors, block.sites.pos.to_numpy(), codes)
    assert links(phased, block.alleles[..., 0])[1] == pytest.approx(switch_error, rel=0.05)


def d_of_one_tumor(codes, new_sets=None):
    """Half the tumors are imbalanced. The first keeps B, with no call at the last two SNPs."""
    normals, positions = np.ones(codes.shape, np.uint8), 1000 * np.arange(len(codes))
    tumors = normals.copy()
    tumors[:, :25] = 2 - 2 * (np.arange(25) % 2)
    tumors[-2:, 0] = MISSING
    sets = None if new_sets is None else new_sets.cumsum(axis=0)
    phased = given_phase(normals, tumors, positions, codes, sets)
    return fit_chromosome(normals, tumors, positions, phased).d[:][:, 0] / D_SCALE


def test_an_unphased_heterozygote_says_nothing_and_breaks_nothing():
    codes = np.full((102, 50), FIRST_HAS_B, np.uint8)
    codes[[50, 100], 0] = UNPHASED
    d = d_of_one_tumor(codes)
    assert d[50] == d[100] == 0
    assert d[101] > 0.8


@pytest.mark.parametrize("set_starts_at", [100, 101])
def test_phase_is_not_carried_across_phase_sets(set_starts_at):
    codes, new_sets = np.full((102, 50), FIRST_HAS_B, np.uint8), np.zeros((102, 50), bool)
    codes[100, 0], new_sets[set_starts_at, 0] = UNPHASED, True
    d = d_of_one_tumor(codes, new_sets)
    assert d[99] > 0.9
    assert abs(d[101]) < 0.1
