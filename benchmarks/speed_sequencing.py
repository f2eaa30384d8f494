"""Convert a sequenced cohort's VCF, beside `bcftools query`."""

import os
import tempfile
from pathlib import Path

import pandas as pd

from common import call, seconds, show
from pairgwas.io.readers.vcf.reader import convert_vcf
from speed_study import simulated

QUERY = r"%CHROM\t%POS\t%ID\t%REF\t%ALT[\t%GT:%AD]\n"
COMPARED_RECORDS = 50_000


def compare_conversion(vcf: Path) -> pd.DataFrame:
    """On the first records, in bgzip, and on one core: bcftools query uses no more."""
    cores = os.sched_getaffinity(0)
    with tempfile.TemporaryDirectory(dir=vcf.parent) as name:
        part = f"{name}/part.vcf.gz"
        call(
            "sh",
            "-c",
            f'zcat "$0" | head -n {COMPARED_RECORDS} | bgzip -l 1 -@ 2 > "$1"',
            vcf,
            part,
        )
        convert_vcf(part, None, 8, Path(name, "compiles"), 10)
        os.sched_setaffinity(0, {min(cores)})
        os.environ["OMP_NUM_THREADS"] = "1"
        ours = seconds(lambda: convert_vcf(part, None, 8, Path(name, "piece")))
        theirs = seconds(lambda: call("bcftools", "query", "-f", QUERY, "-o", os.devnull, part))
    os.sched_setaffinity(0, cores)
    return pd.DataFrame([{"pairgwas": ours, "bcftools_query": theirs, "ratio": ours / theirs}])


def main() -> None:
    show("speed_vcf", compare_conversion(simulated("dense") / "cohort.vcf.gz"))


if __name__ == "__main__":
    main()
