"""Turn a block of a VCF's lines into sites and calls."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pandas as pd

from pairgwas.core import genome
from pairgwas.core.compiled.jit import kernel
from pairgwas.core.errors import InputError
from pairgwas.io.readers.vcf import calls as vcf_calls
from pairgwas.io.readers.vcf.calls import MOST_ALLELES, Parsed, roles_of
from pairgwas.io.readers.vcf.header import FIXED_COLUMNS, VcfHeader
from pairgwas.io.store.call_status import CallStatus
from pairgwas.io.store.packing import MISSING, UNPHASED
from pairgwas.io.store.sites import Flaw, describe_sites, is_rare_third, last_positions, site_keys

Lines = list[tuple[int, bytes]]

_BLOCK_BYTES, _TAB = 8 << 20, ord("\t")
_CHROM, _POS, _ID, _REF, _ALT, _, _FILTER, _INFO, _FORMAT, _CALLS = range(10)
# Imputation programs say in FILTER where a site came from.
_PASSING = {b"PASS", b".", b"GENOTYPED", b"GENOTYPED_ONLY", b"TYPED", b"TYPED_ONLY", b"IMPUTED"}
_B_IS_REF = re.compile(rb"(?:^|;)ALLELE_B=0(?:;|$)")
_HAS_END = re.compile(rb"(^|;)END=")


@dataclass(frozen=True)
class Block:
    """`sites` has every record. `kept` marks the rows of `parsed` that are to be stored."""

    sites: pd.DataFrame
    parsed: Parsed
    kept: np.ndarray
    has_genotypes: bool
    unread_allelic_data: Counter[str]


@cache
def chromosome_of_contig(contig: bytes) -> int:
    return genome.chromosome_number(contig.decode(errors="replace"))


def _place(line: bytes) -> list[bytes]:
    return line[:200].split(b"\t", 2)[:2]


def line_blocks(records: Iterable[tuple[int, bytes]], most_lines: int) -> Iterator[Lines]:
    """The records of one position stay together."""
    lines: Lines = []
    size = 0
    for number, line in records:
        if line.isspace():
            continue
        is_full = size >= _BLOCK_BYTES or len(lines) >= most_lines
        if is_full and (_place(line) != _place(lines[-1][1]) or size >= 4 * _BLOCK_BYTES):
            yield lines
            lines, size = [], 0
        lines.append((number, line))
        size += len(line)
    if lines:
        yield lines


@kernel
def _n_tabs(line: bytes) -> int:
    """Several times as fast as bytes.count."""
    n = np.int32(0)
    for i in range(len(line)):
        n = np.int32(n + (line[i] == _TAB))
    return int(n)


def split_record(path: str, number: int, line: bytes, n_samples: int) -> list[bytes]:
    fields = line.rstrip(b"\r\n").split(b"\t", FIXED_COLUMNS)
    if (columns := _n_tabs(line) + 1) != FIXED_COLUMNS + n_samples:
        raise InputError(
            f"{path}, line {number:,}: {columns:,} columns, but the header has"
            f" {FIXED_COLUMNS + n_samples:,}. The file is truncated or damaged."
        )
    if not (fields[_POS].isdigit() and len(fields[_POS]) <= 12):
        raise InputError(f"{path}, line {number:,}: POS is not a whole number")
    if not line.endswith(b"\n"):
        last, keys = fields[_CALLS].rpartition(b"\t")[2], fields[_FORMAT]
        call = dict(zip(keys.split(b":"), last.split(b":"), strict=False)).get(b"GT", b"")
        if len(call) < len(b"0/0") or last.count(b":") < keys.count(b":"):
            raise InputError(f"{path}, line {number:,}: truncated; it ends inside the last call")
    return fields


@lru_cache(1 << 12)
def _alleles(ref_field: bytes, alt_field: bytes) -> tuple[str, str, list[str], int]:
    """REF and ALT as describe_sites takes them, all the alleles, and a bit for each SNV among them.

    Beside a deletion, a SNV is written with the deleted bases after it.
    """
    alleles = (ref_field + b"," + alt_field).decode(errors="replace").upper().split(",")
    ref = alleles[0]
    snvs = [
        number
        for number, alt in enumerate(alleles[:MOST_ALLELES])
        if alt[:1] in tuple("ACGT") and alt[0] != ref[:1] and alt[1:] == ref[1:]
    ]
    if not snvs:
        return ref, ",".join(alleles[1:]), alleles, 0
    return ref[:1], alleles[snvs[0]][0], alleles, sum(1 << number for number in snvs)


@cache
def fails_filter(filter_field: bytes) -> bool:
    return not _PASSING.issuperset(filter_field.upper().split(b";"))


def _refuse_gvcf(header: VcfHeader, lines: Lines, records: list[list[bytes]]) -> None:
    reference_blocks = [
        number
        for (number, _), record in zip(lines, records, strict=True)
        if record[_ALT] in (b"<NON_REF>", b"<*>", b".")
        and (_HAS_END.search(record[_INFO]) or (header.has_gvcf_blocks and record[_ALT] != b"."))
    ]
    if len(reference_blocks) > len(records) / 4:
        raise InputError(
            f"{header.path}, line {reference_blocks[0]:,}: this is a gVCF, whose reference blocks"
            " are not yet genotypes. Make a joint VCF from it with GATK GenotypeGVCFs or GLnexus."
        )


def _join_split_records(sites: pd.DataFrame, parsed: Parsed, flaws: np.ndarray) -> None:
    """`bcftools norm -m-` gives each ALT a record, in which the others' carriers look like REF."""
    places = site_keys(sites["chrom"], sites["pos"])
    first, second = sites["first"].to_numpy(), sites["second"].to_numpy()
    starts = np.flatnonzero(np.diff(places, prepend=-1, append=-1))
    for i in np.flatnonzero(np.diff(starts) > 1):
        rows = np.arange(starts[i], starts[i + 1])
        best, *others = rows[np.lexsort((second[rows], -parsed.carriers[rows]))]
        carries = np.isin(parsed.calls[others], (1, 2)).any(axis=0)
        is_split = len(set(first[rows])) == 1 and len(set(second[rows])) == len(rows)
        if is_split and is_rare_third(carries.sum(), parsed.carriers[best], parsed.calls.shape[1]):
            lost = (carries & (parsed.calls[best] != MISSING)).sum()
            parsed.status_counts[[CallStatus.CALLED, CallStatus.THIRD_ALLELE]] += (-lost, lost)
            parsed.calls[best, carries], parsed.phase[best, carries] = MISSING, UNPHASED
            flaws[others] = Flaw.MULTI_ALLELIC


def parse_block(header: VcfHeader, min_depth: int, lines: Lines) -> Block:
    path, n_samples = header.path, len(header.samples)
    records = [split_record(path, number, line, n_samples) for number, line in lines]
    _refuse_gvcf(header, lines, records)
    contigs, names = ([r[i].decode(errors="replace") for r in records] for i in (_CHROM, _ID))
    refs, alts, alleles, snvs = zip(*(_alleles(r[_REF], r[_ALT]) for r in records), strict=True)
    positions = [int(record[_POS]) for record in records]
    sites = describe_sites(names, contigs, positions, refs, alts, first_is_ref=header.knows_ref)
    for contig in set(contigs):
        genome.require_build(genome.build_of_accession(contig), header.build, path, contig)
    genome.require_within_build(last_positions(sites), header.build, path)
    flaw = sites["flaw"].to_numpy(copy=True)
    flaw[(flaw == Flaw.NONE) & [fails_filter(record[_FILTER]) for record in records]] = (
        Flaw.FAILED_FILTER
    )

    usable = np.flatnonzero(flaw == Flaw.NONE)
    text = np.frombuffer(b"\n".join([*(records[i][_CALLS] for i in usable), b""]), np.uint8)
    roles = np.frombuffer(b"".join(roles_of(records[i][_FORMAT]) for i in usable), np.uint8)
    roles = roles.reshape(-1, len(roles_of(b"")))
    n_alleles = np.array([len(alleles[i]) for i in usable], np.int64)
    candidates, parsed = np.array(snvs, np.int64)[usable], Parsed.empty(len(usable), n_samples)
    record, sample = vcf_calls.parse_calls(text, roles, n_alleles, candidates, min_depth, parsed)
    if record >= 0:
        raise InputError(
            f"{path}, line {lines[usable[record]][0]:,}: the GT of sample {header.samples[sample]}"
            " is not a genotype of this site's alleles"
        )

    if parsed.baf.any():
        turned = np.array([bool(_B_IS_REF.search(records[i][_INFO])) for i in usable])
        parsed.baf[turned] = parsed.baf[turned, :, ::-1]

    second, had_choice = sites["second"].to_numpy(copy=True), np.bitwise_count(candidates) > 1
    for i, alt in zip(usable[had_choice], parsed.alt[had_choice], strict=True):
        second[i] = "ACGT".index(alleles[i][alt][0])
    sites["second"] = second
    is_rare = is_rare_third(parsed.other_carriers, parsed.carriers, n_samples)
    call_flaws = np.where(is_rare, Flaw.NONE, Flaw.MULTI_ALLELIC)
    _join_split_records(sites.iloc[usable], parsed, call_flaws)
    flaw[usable] = call_flaws
    carriers = np.full(len(sites), -1)
    carriers[usable] = parsed.carriers
    sites = sites.assign(flaw=flaw, second_is_guess=carriers == 0, carriers=carriers.clip(0))
    kept, unread = call_flaws == Flaw.NONE, Counter[str]()
    for row in np.flatnonzero(parsed.unread * kept):
        unread[vcf_calls.allelic_keys(records[usable[row]][_FORMAT])] += int(parsed.unread[row])
    return Block(sites, parsed, kept, bool((roles == vcf_calls.GT).any()), unread)
