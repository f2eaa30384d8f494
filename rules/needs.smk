# The shards of a study, and the priority, threads, memory and time that its rules ask for.

import csv

from pairgwas.core.config.discovery import genotype_kind, split_off_vcfs, vcfs_beside_counts
from pairgwas.core.files import read_json
from pairgwas.core.shards import shards_for
from pairgwas.io.readers.outputs import GERMLINE
from pairgwas.io.store.outputs import STORE
from pairgwas.qc.outputs import PATIENT_LIST

KIND = genotype_kind(config["genotypes"])
GENOTYPE_MB = sum(map(os.path.getsize, FILES.get("genotypes", []))) / 1e6
config.setdefault("shards", shards_for(KIND, GENOTYPE_MB, config["phase"]))
# A small study's jobs are short, so they do better side by side than threaded.
THREADS = 4 if GENOTYPE_MB > 50 else 1
ALIGNMENT_MB = sum(map(os.path.getsize, FILES.get("alignments", []))) / 1e6
VARIANT_MB = sum(map(os.path.getsize, FILES.get("variants", []))) / 1e6
COUNTING_THREADS = 4 if ALIGNMENT_MB > 2000 else 1


class Priority:
    """Jobs that can find a fault in the input go first, and then those that lead to the answer.
    Of the rest, the longest chains go first, so that no core waits at the end.
    """

    FIRST, OTHER_INPUTS = 12, 7
    ANSWER, TOWARD_ANSWER = 6, 5
    FOREST, MODELS, LONG, MIDDLING = 4, 3, 2, 1


def memory_for_counts():
    """A file of counts is read whole, which takes about eight times its text, of 2 GB at most."""
    files = FILES.get("genotypes", []) if KIND == "counts" else []
    _, counts = split_off_vcfs(files, vcfs_beside_counts(config["genotypes"]))
    sizes = (os.path.getsize(path) * (5 if path.endswith(".gz") else 1) for path in counts)
    return 8 * min(max(sizes, default=0) / 1e6, 2150)


def memory_for_records(n_batches):
    """A VCF's list of records is held until its end. The file's size only hints at their number."""
    return min(GENOTYPE_MB / n_batches / 30, 1000) if KIND == "vcf" else 0


def assembly_memory():
    """Each thread holds a window of sites, which is longer if the samples are in many files."""
    return 2400 if len(FILES.get("genotypes", [])) > 100 or KIND == "counts" or ALIGNMENT_MB else 1400


def fixed_needs(mem_mb=800, minutes=10):
    """Memory and time, multiplied by the attempt."""
    return {
        "mem_mb": lambda wildcards, attempt: int(mem_mb * attempt),
        "runtime": lambda wildcards, attempt: int(minutes * attempt),
    }


def sites_by_chromosome(store=STORE):
    """The store's counts and its number of samples. Only a dry run asks before there is a store."""
    path = RESULTS / store.work / "manifest.json"
    manifest = read_json(path) if path.exists() else {"n_sites": {"1": 0}, "samples": []}
    return list(manifest["n_sites"].values()), len(manifest["samples"])


def counting_needs():
    """Each thread holds one file's counts. The time allows for a slow disk, and for CRAM."""

    def memory(wildcards, input, threads, attempt):
        counts, _ = sites_by_chromosome(GERMLINE)
        return int((1200 + threads * (200 + 150 * sum(counts) / 1e6)) * attempt)

    def runtime(wildcards, input, threads, attempt):
        return int((10 + sum(map(os.path.getsize, input.alignments)) / 4e8 / threads) * attempt)

    return {"mem_mb": memory, "runtime": runtime}


def threads_beside_shards(wildcards, input):
    """While the shards can fill every core, a job that asked for several would hold them up."""
    cores = local_cores()
    return 1 if cores and cores <= config["shards"] else THREADS


def threads_within_a_chromosome(wildcards, input):
    """Shards side by side keep the cores busier, unless there are too few chromosomes for that.

    The haplotype test and the forest then each get half of the cores.
    """
    (counts, _), cores = sites_by_chromosome(), local_cores()
    n_busy = min(config["shards"], round(sum(counts) / max(*counts, 1)) or 1)
    if int(wildcards.shard) >= len(counts):
        return 1
    return min(max(cores // (2 * n_busy), 1), THREADS) if cores else max(THREADS // n_busy, 1)


def scaled_needs(
    genome=0, chromosome=0, calls=0, samples=0, kinship=0, base=800, minutes=1, dealt=False
):
    """Memory and time from the size of the store, multiplied by the attempt.

    The memory is in MB: for each million sites of the `genome` and of its largest `chromosome`,
    each billion `calls` on that chromosome, each thousand `samples`, and each million pairs of
    them. `base` covers Snakemake's own processes, and compiling. `minutes` is per billion calls.
    Where whole chromosomes are `dealt` to the shards, the nth shard's largest is the nth largest.
    """

    def size(rank=0):
        counts, n_samples = sites_by_chromosome()
        longest = max(sorted(counts, reverse=True)[rank:], default=0)
        return sum(counts) / 1e6, longest / 1e6, n_samples / 1e3

    def memory(wildcards, input, attempt):
        sites, longest, people = size(int(wildcards.shard) if dealt else 0)
        untyped = VARIANT_MB / max(people * 1e3, 20)  # at about a byte for a tested call
        of_sites = genome * (sites + untyped) + chromosome * (longest + untyped / 10)
        of_people = (calls * longest + samples + kinship * people) * people
        return int((base + of_sites + of_people) * attempt)

    def runtime(wildcards, input, attempt):
        sites, longest, people = size()
        work = max(sites, 10 * longest) * max(people, 2) + VARIANT_MB / 1000
        return int((10 + minutes * work) * attempt)

    return {"mem_mb": memory, "runtime": runtime}


def may_have_strata():
    """Barcodes and ancestries give strata unasked."""
    path = RESULTS / PATIENT_LIST.public
    if config["strata"] or not path.exists():
        return True
    text = path.read_text("utf-8")
    patients = csv.DictReader(text.splitlines(), delimiter="\t")
    return "TCGA-" in text or len({row["ancestry"] for row in patients if row["kept"] == "true"}) > 1


def strata_needs():
    """With no stratum, the job reads no SNP."""
    busy, idle = scaled_needs(genome=300, chromosome=1000, calls=1000, minutes=3), scaled_needs()

    def memory(wildcards, input, attempt):
        return (busy if may_have_strata() else idle)["mem_mb"](wildcards, input, attempt)

    return busy | {"mem_mb": memory}


def untyped_needs():
    """Memory goes by the typed heterozygotes of a chromosome, and time by the files."""
    memory = scaled_needs(calls=4000, base=1500)["mem_mb"]
    return fixed_needs(minutes=10 + VARIANT_MB / 100) | {"mem_mb": memory}
