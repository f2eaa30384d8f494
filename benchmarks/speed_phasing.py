"""The built-in phaser beside Beagle and SHAPEIT4: time, switch errors, and the test's signal.

The panel's phase must be the true one. Each phaser gets its genotypes, on one thread. Tumors are
simulated on its haplotypes, with real copy numbers and purities and one allele favored 3 to 1.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from common import (
    add_real_tumors,
    alleles_of,
    call,
    common_snps_of,
    panel_parser,
    real_tumors,
    show,
    use_one_core,
)
from pairgwas.association.snp_tests import haplotype_tests
from pairgwas.core.genome import CHROMOSOME_LENGTHS
from pairgwas.core.tables.tsv import gzipped
from pairgwas.imbalance.fitting import fit_chromosome
from pairgwas.imbalance.phasing.given import given_phase
from pairgwas.imbalance.phasing.phaser import SWITCH_CHANCES, phase
from pairgwas.io.annotation.genetic_map import GeneticMap
from pairgwas.io.store.packing import FIRST_HAS_A, FIRST_HAS_B
from pairgwas.io.store.vcf_text import vcf_header, vcf_records
from pairgwas.simulate.cohort import Cohort
from pairgwas.simulate.copy_numbers import RealTumors
from pairgwas.simulate.mosaics import read_reference
from pairgwas.simulate.settings import CohortSettings, Scaffold

PEERS = {
    "Beagle": "beagle gt=in.vcf.gz map=beagle.map out=out nthreads=1 seed=1",
    "SHAPEIT4": "shapeit4 -I in.vcf.gz -M shapeit.map -R {chrom} -O out.vcf.gz --thread 1",
}
ODDS, SURE = 3, 0.01


def run_peer(command: str, sites: pd.DataFrame, calls: np.ndarray) -> tuple[np.ndarray, float]:
    """The allele on each first haplotype, and the CPU seconds that it took."""
    chrom, people = int(sites["chrom"].iloc[0]), [f"P{i}" for i in range(calls.shape[1])]
    header = vcf_header(people, {chrom: CHROMOSOME_LENGTHS["hg19"][chrom - 1]}, "pairgwas")
    sites = sites.assign(snp=".")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "plain.vcf.gz").write_bytes(gzipped(header + vcf_records(sites, calls)))
        call("bcftools", "view", "-Oz", "-o", "in.vcf.gz", "plain.vcf.gz", cwd=folder)
        call("bcftools", "index", "in.vcf.gz", cwd=folder)
        beagle_map = sites[["chrom", "snp", "cm", "pos"]]
        beagle_map.to_csv(folder / "beagle.map", sep=" ", header=False, index=False)
        sites[["pos", "chrom", "cm"]].to_csv(folder / "shapeit.map", sep="\t", index=False)
        before = os.times()
        call(*command.format(chrom=chrom).split(), cwd=folder)
        after = os.times()
        phased = alleles_of(read_reference(str(folder / "out.vcf.gz"), GeneticMap()))
    if not np.array_equal(phased.sum(axis=2), calls):
        raise ValueError(f"`{command}` changed the genotypes")
    user = after.children_user - before.children_user
    return phased[..., 0], user + after.children_system - before.children_system


def at_links(of_calls: np.ndarray, calls: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values at the earlier and at the later heterozygote of each link."""
    person, snp = np.nonzero(calls.T == 1)
    values, is_link = of_calls[snp, person], person[1:] == person[:-1]
    return values[:-1][is_link], values[1:][is_link]


def switched(first: np.ndarray, alleles: np.ndarray) -> np.ndarray:
    earlier, later = at_links(first == alleles[..., 0], alleles.sum(axis=2))
    return earlier != later


def causal_chi_squares(
    alleles: np.ndarray,
    positions: np.ndarray,
    peers: dict[str, np.ndarray],
    tumors: RealTumors,
    seed: int,
) -> dict[str, float]:
    """Each seed lays the haplotypes on the segments of another chromosome."""
    chrom, normals = 1 + seed % 22, alleles.sum(axis=2, dtype=np.uint8)
    settings = CohortSettings(alleles.shape[1], planted=1, odds=ODDS, mechanism="shares", seed=seed)
    cohort = Cohort(settings, Scaffold(tumors, {chrom: positions}, {chrom: alleles}))
    [block] = cohort.chromosomes()
    causal = block.sites["snp"].tolist().index(cohort.planted[0]["snp"])
    phases = {"built in": phase(normals)} | {
        name: given_phase(normals, block.tumors, positions, FIRST_HAS_A + first)
        for name, first in peers.items()
    }
    found = {"all-knowing": block.all_knowing_chi_square(causal)}
    for name, own in phases.items():
        scan = fit_chromosome(normals, block.tumors, positions, own)
        tests, _ = haplotype_tests(scan.snps.assign(chrom=chrom))
        found[name] = np.nan_to_num(tests["retention_chi_square"][causal])
    return found


def main() -> None:
    parser = add_real_tumors(panel_parser(__doc__))
    parser.add_argument("--replicates", type=int, default=44)
    options = parser.parse_args()
    use_one_core()
    os.environ["JAVA_TOOL_OPTIONS"] = "-Xmx3g -XX:ActiveProcessorCount=1 -XX:+UseSerialGC"
    reference = common_snps_of(options)
    tumors = real_tumors(options)
    alleles, positions = alleles_of(reference), reference.sites["pos"].to_numpy()
    calls = alleles.sum(axis=2, dtype=np.uint8)

    phase(calls[:10])  # compiles, or loads the compiled kernels
    started = time.process_time()
    ours = phase(calls)
    seconds, peers = {"built in": time.process_time() - started}, {}
    for name, command in PEERS.items():
        peers[name], seconds[name] = run_peer(command, reference.sites, calls)

    firsts = {"built in": ours.first[:] == FIRST_HAS_B} | peers
    signal = pd.DataFrame(
        causal_chi_squares(alleles, positions, peers, tumors, seed)
        for seed in range(options.replicates)
    ).mean()
    table = pd.DataFrame({"cpu_seconds": seconds})
    table["times_ours"] = table["cpu_seconds"] / seconds["built in"]
    table["switch_errors"] = [switched(firsts[name], alleles).mean() for name in table.index]
    table["causal_chi_square"] = signal
    table["share_we_keep"] = signal["built in"] / signal
    table["share_of_all_knowing"] = signal / signal["all-knowing"]
    show("speed_phasing", table.reset_index(names="phaser"))
    is_sure = at_links(SWITCH_CHANCES[ours.sureness[:]], calls)[1] < SURE
    links = {"sure": is_sure.mean(), "wrong": switched(firsts["built in"], alleles)[is_sure].mean()}
    show("speed_phasing_sure_links", pd.DataFrame([links]))


if __name__ == "__main__":
    main()
