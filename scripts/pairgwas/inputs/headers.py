"""Check genotype files and learn their samples, without reading any call."""

from collections.abc import Sequence

from pairgwas.base.errors import InputError
from pairgwas.inputs.apt import open_matrix
from pairgwas.inputs.birdseed import check_birdseed_header
from pairgwas.inputs.discovery import array_name
from pairgwas.inputs.plink import check_fileset
from pairgwas.inputs.samples import check_samples
from pairgwas.inputs.vcf_header import open_vcf


def _birdseed_samples(paths: Sequence[str]) -> list[str]:
    seen: dict[str, str] = {}
    for path in paths:
        if (other := seen.setdefault(array_name(path), path)) != path:
            raise InputError(f"{other} and {path} have the same name. Keep only one of them.")
        check_birdseed_header(path)
    return list(seen)


def sample_names(kind: str, sources: Sequence[Sequence[str]], build: str | None) -> list[str]:
    """Every sample in the genotype files, once."""
    if kind == "birdseed":
        samples = _birdseed_samples([files[0] for files in sources])
    elif kind == "apt":
        samples = open_matrix(sources[0][0])[0]
    elif kind == "plink":
        samples = [sample for files in sources for sample in check_fileset(files)]
    else:
        samples = [sample for files in sources for sample in open_vcf(files[0], build).samples]
    samples = list(dict.fromkeys(samples))
    check_samples(samples, "genotypes")
    return samples
