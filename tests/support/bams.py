"""Turn simulated reads of each allele into a reference genome and BAM files."""

import subprocess

import numpy as np

from pairgwas.base.genome import CHROMOSOME_LENGTHS

HALF = 20  # bases of a read on each side of its SNP


def write_bams(folder, sites, reads, samples, build):
    """`sites` lie on one chromosome, and `reads` is (sites, samples, REF or ALT)."""
    chrom, random = int(sites.chrom.iloc[0]), np.random.default_rng(1)
    genome = bytearray(b"N" * CHROMOSOME_LENGTHS[build][chrom - 1])
    for site in sites.itertuples():
        around = "".join(random.choice(list("ACGT"), 2 * HALF + 1))
        genome[site.pos - HALF - 1 : site.pos + HALF] = around.encode()
    for site in sites.itertuples():
        genome[site.pos - 1] = ord(site.ref)
    (folder / "reference.fa").write_bytes(f">chr{chrom}\n".encode() + genome + b"\n")
    (folder / "bams").mkdir()
    for column, sample in enumerate(samples):
        lines = [f"@SQ\tSN:chr{chrom}\tLN:{len(genome)}\n@RG\tID:{sample}\tSM:{sample}\n"]
        for site, counts in zip(sites.itertuples(), reads[:, column], strict=True):
            start = site.pos - HALF
            bases = genome[start - 1 : site.pos + HALF].decode()
            for allele, n in zip((site.ref, site.alt), counts, strict=True):
                read = bases[:HALF] + allele + bases[HALF + 1 :]
                rest = f"{start}\t60\t{len(read)}M\t*\t0\t0\t{read}\t{'I' * len(read)}"
                lines += [
                    f"r{start}{allele}{i}\t{16 * (i % 2)}\tchr{chrom}\t{rest}\tRG:Z:{sample}\n"
                    for i in range(n)
                ]
        bam = folder / "bams" / f"{sample}.bam"
        command = ["samtools", "view", "--fast", "--write-index", "-o", bam, "-"]
        subprocess.run(command, input="".join(lines), text=True, check=True)
