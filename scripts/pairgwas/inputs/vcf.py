"""Read a joint VCF's records into a piece of the store.

The calls are parsed here because the usual readers pass over what must stop a study: they read a
short row as missing calls, or cannot say which line is damaged.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError
from pairgwas.base.genome import require_within_build
from pairgwas.base.jit import kernel
from pairgwas.base.threads import in_threads
from pairgwas.inputs.vcf_header import FIXED_COLUMNS, open_vcf
from pairgwas.store.packing import FIRST_HAS_A, MISSING, pack, rows_per_block
from pairgwas.store.pieces import Piece
from pairgwas.store.sites import describe_sites, last_positions

_TAB, _NEWLINE, _DOT, _SLASH, _ZERO, _NINE, _COLON, _BAR = b"\t\n./09:|"
_BLOCK_BYTES = 8 << 20

Lines = list[tuple[int, bytes]]


@dataclass(frozen=True)
class _Block:
    sites: pd.DataFrame
    calls: np.ndarray
    phase: np.ndarray
    phase_sets: np.ndarray
    has_genotypes: bool


@kernel
def _parse_calls(
    text: np.ndarray,
    keys: np.ndarray,
    flip: np.ndarray,
    calls: np.ndarray,
    phase: np.ndarray,
    sets: np.ndarray,
) -> tuple[int, int]:
    """Fill in each record's calls; `keys` holds the places of its GT and PS, or -1.

    Returns the record and sample of the first call that is not valid, or -1 twice.
    """
    at = 0
    for record in range(len(calls)):
        gt_key, ps_key = keys[record]
        for sample in range(calls.shape[1]):
            key, ploidy, first, copies, phase_set = 0, 0, 0, 0, 0
            called, phased = True, False
            while True:
                if key == gt_key:
                    # VCF 4.4 allows a separator before the first allele.
                    at += (text[at] == _SLASH) | (text[at] == _BAR)
                    while True:
                        symbol = text[at]
                        if symbol == _DOT:
                            called = False
                        elif symbol == _ZERO or symbol == _ZERO + 1:
                            first = copies
                            copies += symbol - _ZERO
                        else:
                            return record, sample
                        ploidy += 1
                        at += 1
                        if text[at] != _SLASH and text[at] != _BAR:
                            break
                        phased = text[at] == _BAR
                        at += 1
                    if text[at] != _COLON and text[at] > _NEWLINE:
                        return record, sample
                while text[at] != _COLON and text[at] != _TAB and text[at] != _NEWLINE:
                    if key == ps_key and text[at] != _DOT:
                        digit = text[at] - _ZERO if text[at] <= _NINE else text[at] * 1000003
                        phase_set = (phase_set * 10 + digit) & 0x7FFFFFFF
                    at += 1
                at += 1
                if text[at - 1] != _COLON:
                    break
                key += 1
            if not called or ploidy != 2:
                calls[record, sample] = MISSING
                continue
            calls[record, sample] = 2 - copies if flip[record] else copies
            if phased and copies == 1:
                phase[record, sample] = FIRST_HAS_A + (first ^ flip[record])
                sets[record, sample] = phase_set
    return -1, -1


def _split_record(path: str, number: int, line: bytes, n_samples: int) -> list[bytes]:
    fields = line.rstrip(b"\r\n").split(b"\t", FIXED_COLUMNS)
    if (columns := line.count(b"\t") + 1) != FIXED_COLUMNS + n_samples:
        raise InputError(
            f"{path}, line {number:,}: {columns:,} columns, but the header has"
            f" {FIXED_COLUMNS + n_samples:,}. The file is truncated or damaged."
        )
    if not (fields[1].isdigit() and len(fields[1]) <= 12):
        raise InputError(f"{path}, line {number:,}: POS is not a whole number")
    if not line.endswith(b"\n"):
        last = fields[-1].rpartition(b"\t")[2]
        call = dict(zip(fields[8].split(b":"), last.split(b":"), strict=False)).get(b"GT", b"")
        if len(call) < len(b"0/0") or last.count(b":") < fields[8].count(b":"):
            raise InputError(f"{path}, line {number:,}: truncated; it ends inside the last call")
    return fields


def _key_places(format_field: bytes) -> list[int]:
    keys = format_field.split(b":")
    return [keys.index(key) if key in keys else -1 for key in (b"GT", b"PS")]


def _parse_block(path: str, samples: list[str], lines: Lines) -> _Block:
    records = [_split_record(path, number, line, len(samples)) for number, line in lines]
    contigs, names, refs, alts = (
        [record[column].decode(errors="replace") for record in records] for column in (0, 2, 3, 4)
    )
    positions = [int(record[1]) for record in records]
    failed = [record[6] not in (b"PASS", b".") for record in records]
    sites = describe_sites(names, contigs, positions, refs, alts, failed)
    usable = np.flatnonzero(sites["reason"] == "")
    text = np.frombuffer(b"\n".join([*(records[i][-1] for i in usable), b""]), np.uint8)
    keys = np.array([_key_places(records[i][8]) for i in usable], np.int64).reshape(-1, 2)
    calls, phase = np.zeros((2, len(usable), len(samples)), np.uint8)
    sets = np.zeros(calls.shape, np.int32)
    record, sample = _parse_calls(text, keys, sites["flip"].to_numpy()[usable], calls, phase, sets)
    if record >= 0:
        raise InputError(
            f"{path}, line {lines[usable[record]][0]:,}: the GT of sample {samples[sample]} is not"
            " a genotype of this site's two alleles"
        )
    named = np.zeros((0, 3), np.int32)
    if (keys[:, 1] >= 0).any():
        rows, columns = np.nonzero(sets)
        named = np.column_stack([rows, columns, sets[rows, columns]]).astype(np.int32)
    return _Block(sites, pack(calls), pack(phase), named, bool((keys[:, 0] >= 0).any()))


def _line_blocks(records: Iterator[tuple[int, bytes]], most_lines: int) -> Iterator[Lines]:
    lines: Lines = []
    size = 0
    for number, line in records:
        if line.isspace():
            continue
        lines.append((number, line))
        size += len(line)
        if size >= _BLOCK_BYTES or len(lines) >= most_lines:
            yield lines
            lines, size = [], 0
    yield lines


def convert_vcf(path: str, build: str | None, folder: Path) -> None:
    """Write the piece for one VCF. Half-missing, haploid and triploid calls become missing."""
    vcf = open_vcf(path, build)
    piece = Piece(folder, path, "vcf", [vcf.samples])
    folder.mkdir()

    def store_calls() -> Iterator[pd.DataFrame]:
        rows, has_phase, has_genotypes = 0, False, False
        blocks = _line_blocks(vcf.records, rows_per_block(len(vcf.samples)))
        with open(piece.calls_file(), "wb") as calls, open(piece.phase_file, "wb") as phase:
            for block in in_threads(partial(_parse_block, path, vcf.samples), blocks):
                require_within_build(last_positions(block.sites), build, path)
                calls.write(block.calls.data)
                phase.write(block.phase.data)
                if len(block.phase_sets):
                    block.phase_sets[:, 0] += rows
                    with open(piece.phase_sets_file, "ab") as sets:
                        sets.write(block.phase_sets.tobytes())
                rows += len(block.calls)
                has_phase |= bool(block.phase.any())
                has_genotypes |= block.has_genotypes
                yield block.sites
        if rows and not has_genotypes:
            raise InputError(f"{path}: no record has GT in its FORMAT, so there are no genotypes")
        if not has_phase:
            piece.phase_file.unlink()

    piece.write_sites(store_calls())
