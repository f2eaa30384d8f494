"""Convert one batch of genotype files into pieces of the store."""

from job import Job, run
from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.inputs.apt import convert_apt
from pairgwas.inputs.birdseed import convert_birdseed
from pairgwas.inputs.discovery import as_sources
from pairgwas.inputs.plink import convert_plink
from pairgwas.inputs.vcf import convert_vcf


def main(job: Job) -> None:
    kind, files = job.params.kind, list(job.input.genotypes)
    with atomically(job.output[0]) as folder:
        folder.mkdir()
        if kind in ("birdseed", "apt"):
            probes, cut = tables.load(job.file("probes")), float(job.params.max_confidence)
            if kind == "apt":
                convert_apt(files, probes, cut, folder / "0")
            else:
                convert_birdseed(files, probes, cut, folder / "0", job.say)
            return
        for number, source in enumerate(as_sources(kind, files)):
            if kind == "vcf":
                convert_vcf(source[0], job.params.build, job.params.min_depth, folder / str(number))
            else:
                convert_plink(source, job.params.build, folder / str(number))
            job.say(f"converted {source[0]}")


run(main)
