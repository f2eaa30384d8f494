"""Tell a file of allele counts by its header, and name its samples."""

import os
import re
from dataclasses import dataclass

from pairgwas.base import genome
from pairgwas.base.errors import InputError
from pairgwas.base.text import byte_lines, first_bytes


@dataclass(frozen=True)
class Format:
    """`columns` are the first ones of the header: chromosome, position, and the rest."""

    name: str
    delimiter: str
    columns: tuple[str, ...]
    letters: tuple[str, ...] = ()


_NUCLEOTIDES = ("REF_NUCLEOTIDE", "ALT_NUCLEOTIDE")
_PILEUP_COUNTS = tuple(f"File{number}{kind}" for number in "12" for kind in "RAED")
GATK = Format(
    "GATK CollectAllelicCounts",
    "\t",
    ("CONTIG", "POSITION", "REF_COUNT", "ALT_COUNT", *_NUCLEOTIDES),
    _NUCLEOTIDES,
)
ALLELE_COUNTER = Format(
    "alleleCounter", "\t", ("#CHR", "POS", *(f"Count_{base}" for base in "ACGT"), "Good_depth")
)
FACETS = Format(
    "FACETS snp-pileup",
    ",",
    ("Chromosome", "Position", "Ref", "Alt", *_PILEUP_COUNTS),
    ("Ref", "Alt"),
)
FORMATS = (GATK, ALLELE_COUNTER, FACETS)
WHAT_TO_GIVE = "Give the counts of GATK CollectAllelicCounts, alleleCounter or FACETS snp-pileup."

_FILE_TYPE = re.compile(r"(\.(tsv|txt|csv|dat))?(\.gz)?$")
_OWN_ENDING = re.compile(
    r"[._-](allelic_?counts|allele_?frequencies|allele_?count(s|er)?|(snp[._-]?)?pileup|counts)"
    r"([._-](chr)?(\d+|X|Y))?$",
    re.IGNORECASE,
)
_CONTIG = re.compile(r"@SQ\t.*?SN:(\S+).*?LN:(\d{1,12})")
_TELLING_COLUMNS = 3
_NO_PREFERENCE = {
    re.compile(r"\ttumorBAF\t", re.IGNORECASE): (
        "this is AMBER's table, which has heterozygotes only and names no alleles"
    ),
    re.compile(r"^(\w*\t)?(Chr|chrs|Chromosome)\t(Position|pos)\t", re.IGNORECASE): (
        "this is a BAF or LogR table as ASCAT and Battenberg write them. They exchange the alleles"
        " at random at each site"
    ),
}


@dataclass(frozen=True)
class CountFile:
    """`header` is its line of column names, which is line `header_number`."""

    path: str
    format: Format
    columns: list[str]
    header: bytes
    header_number: int

    @property
    def samples(self) -> list[str]:
        name = _OWN_ENDING.sub("", _stem(self.path))
        return list(pileup_samples(name)) if self.format is FACETS else [name]


@dataclass(frozen=True)
class OtherFile:
    """A file of the folder that holds no counts. `refusal` says why, if it might seem to."""

    path: str
    refusal: str = ""


def _stem(path: str) -> str:
    return _FILE_TYPE.sub("", os.path.basename(path), count=1)


def pileup_samples(patient: str) -> tuple[str, str]:
    """What a pileup's two samples are called, until the pairs table names them."""
    return f"{patient} (normal)", f"{patient} (tumor)"


def is_vcf(path: str) -> bool:
    return first_bytes(path, 8).removeprefix(b"\xef\xbb\xbf").startswith((b"##", b"#CHROM", b"BCF"))


def _check_contig(path: str, number: int, line: str, build: str | None) -> None:
    if (contig := _CONTIG.match(line)) and (chrom := genome.autosome_number(contig[1])):
        evidence = f"line {number}: chromosome {chrom} has length {contig[2]}"
        genome.require_build(genome.build_with_length(chrom, int(contig[2])), build, path, evidence)


def identify(path: str, build: str | None) -> CountFile | OtherFile:
    """A file that is named or headed as counts are, and is not one, is refused."""
    for number, raw in byte_lines(path):
        line = raw.decode("utf-8-sig", errors="replace").rstrip("\r\n").replace('"', "")
        if line.startswith("@") or not line:
            _check_contig(path, number, line, build)
            continue
        for own in FORMATS:
            columns = line.split(own.delimiter)
            if tuple(columns[: len(own.columns)]) == own.columns:
                return CountFile(path, own, columns, raw, number)
        for own in FORMATS:
            if (
                len(set(re.split("[\t,; ]", line)).intersection(own.columns[2:]))
                >= _TELLING_COLUMNS
            ):
                raise InputError(
                    f"{path}, line {number:,}: damaged. The columns of {own.name} must begin"
                    f" {own.delimiter.join(own.columns)}"
                )
        for header, cause in _NO_PREFERENCE.items():
            if header.search(line):
                return OtherFile(path, f"{cause}, so it cannot show a preference")
        if number > 1 or _OWN_ENDING.search(_stem(path)):
            raise InputError(
                f"{path}, line {number:,}: damaged, or not allele counts; there is no header that"
                f" pairgwas knows. {WHAT_TO_GIVE}"
            )
        return OtherFile(path)
    raise InputError(f"{path}: empty or truncated. Count that sample again, or remove the file.")
