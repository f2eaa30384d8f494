"""What a VCF's header says: its samples, its build, and whether a somatic caller wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pairgwas.base import genome
from pairgwas.base.errors import InputError
from pairgwas.base.text import byte_lines
from pairgwas.inputs.samples import MAX_SAMPLES, check_samples

FIXED_COLUMNS = 9

_SOMATIC_MARKS = re.compile(
    r"##(source=(mutect|filtermutect|somaticsniper|muse|caveman|deepsomatic|clairs)|mutectversion"
    r"|content=strelka somatic|gatkcommandline[^=]*=<id=(mutect|m2,)|info=<id=somatic,"
    r"|info=<id=status,.*somatic|sentieoncommandline\.tn)",
    re.IGNORECASE,
)
_CONTIG = re.compile(r"##contig=<(?:.*,)?ID=([^,>]+)")
_BGZF_START = re.compile(rb"\x1f\x8b\x08\x04.{8}BC", re.DOTALL)
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_RECORDS_SEARCHED_FOR_PHASE = 2000


@dataclass(frozen=True)
class OpenVcf:
    samples: list[str]
    records: Iterator[tuple[int, bytes]]


def _require_whole_bgzf(path: str | Path) -> None:
    """bgzip cut between two blocks is valid gzip, and only its end marker tells."""
    with open(path, "rb") as file:
        if _BGZF_START.match(file.read(14)):
            file.seek(max(Path(path).stat().st_size - len(_BGZF_END), 0))
            if file.read() != _BGZF_END:
                raise InputError(f"{path}, at its end: truncated; bgzip's end marker is missing")


def _check_build(meta: list[tuple[int, str]], build: str | None, path: str | Path) -> None:
    by_length, by_name = [], []
    for number, line in meta:
        contig = _CONTIG.match(line)
        chrom = genome.autosome_number(contig[1]) if contig else 0
        if chrom and (length := re.search(r"[<,]length=(\d{1,12})", line)):
            evidence = f"line {number}: chromosome {chrom} has length {length[1]}"
            by_length.append((genome.build_with_length(chrom, int(length[1])), evidence))
        named = re.search(r"assembly=([^,>]+)", line) if chrom else None
        if named := named or re.match(r"##reference=(?:.*/)?(.*)", line):
            by_name.append((genome.build_named_in(named[1]), f"line {number} names {named[1]}"))
    # A lifted file often keeps its old ##reference, so lengths overrule names.
    for found, evidence in [sign for sign in by_length if sign[0]] or by_name:
        genome.require_build(found, build, path, evidence)


def open_vcf(path: str | Path, build: str | None) -> OpenVcf:
    """Read and check the header, leaving the records to be read."""
    lines = byte_lines(path)
    meta = []
    for number, raw in lines:
        if number == 1 and raw.startswith(b"BCF"):
            raise InputError(f"{path}: this is BCF. Convert it with: bcftools view -Oz")
        line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        if _SOMATIC_MARKS.match(line):
            raise InputError(
                f"{path}, line {number}: a somatic caller wrote this file. Its sites were chosen"
                " for having changed, and its genotypes are placeholders or absent. Genotype"
                " both samples at germline sites instead, by joint calling."
            )
        if line.startswith("##") or not line:
            meta.append((number, line))
            continue
        if not line.startswith("#CHROM\t"):
            raise InputError(f"{path}, line {number:,}: not a VCF; the #CHROM line is missing")
        samples = line.rstrip().split("\t", FIXED_COLUMNS + MAX_SAMPLES)[FIXED_COLUMNS:]
        check_samples(samples, f"{path}, line {number:,}")
        _check_build(meta, build, path)
        _require_whole_bgzf(path)
        return OpenVcf(samples, lines)
    raise InputError(f"{path}: empty or truncated; it ends before the #CHROM line")


def has_phase(path: str | Path) -> bool:
    """Whether any call in the first records is phased."""
    records = islice(open_vcf(path, None).records, _RECORDS_SEARCHED_FOR_PHASE)
    return any(b"|" in line.split(b"\t", FIXED_COLUMNS)[-1] for _, line in records)
