"""Choose the reader for genotype files, and convert a batch of them for the store."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from pairgwas.core.config.discovery import as_sources, split_off_vcfs
from pairgwas.core.files import atomically, checksum
from pairgwas.core.tables import parquet
from pairgwas.core.threads import in_background
from pairgwas.io.readers import plink
from pairgwas.io.readers.affymetrix import apt, birdseed
from pairgwas.io.readers.counts import reader as counts
from pairgwas.io.readers.interface import Reader, Reading
from pairgwas.io.readers.outputs import CHECKSUMS, PROBES
from pairgwas.io.readers.vcf import reader as vcf
from pairgwas.io.store.outputs import CONVERTED
from pairgwas.io.study import Study

READERS = {
    "vcf": Reader(vcf.inspect, vcf.convert),
    "plink": Reader(plink.inspect, plink.convert),
    "apt": Reader(apt.inspect, apt.convert),
    "birdseed": Reader(birdseed.inspect, birdseed.convert, per_sample=True),
    "counts": Reader(counts.inspect, counts.convert, per_sample=True),
}


def with_readers(files: Sequence[str], reading: Reading) -> Iterator[tuple[Reader, list[str]]]:
    """The files in the groups that their readers take, with any VCFs beside counts first."""
    vcfs, others = split_off_vcfs(files, reading.vcfs)
    for kind, paths in (("vcf", vcfs), (reading.kind, others)):
        for source in [paths] if READERS[kind].per_sample else sorted(as_sources(kind, paths)):
            yield READERS[kind], source


def convert_genotypes(study: Study, files: Sequence[str], reading: Reading, batch: str) -> None:
    reading = replace(reading, probes=study.load(PROBES) if PROBES in study else None)
    sums = in_background(lambda: list(map(checksum, files)))
    with atomically(study.place_of(CONVERTED, batch=batch)) as folder:
        folder.mkdir()
        for number, (reader, source) in enumerate(with_readers(files, reading)):
            reader.convert(source, reading, folder / str(number))
            if not reader.per_sample:
                reading.say(f"converted {source[0]}")
    checksums = pd.DataFrame({"path": files, "sha256": sums.result()})
    parquet.save(CHECKSUMS, study.place_of(CHECKSUMS, batch=batch), [checksums])
