"""Read a few samples' cells of each record, as rare variants need, by the rule of calls.py."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pairgwas.core.compiled.jit import kernel
from pairgwas.core.errors import InputError
from pairgwas.io.readers.vcf.blocks import chromosome_of_contig, fails_filter
from pairgwas.io.readers.vcf.calls import MOST_ALLELES, Parsed, parse_calls, roles_of
from pairgwas.io.readers.vcf.header import FIXED_COLUMNS

_TAB, _ZERO, _DOT = b"\t0."


@dataclass
class Record:
    line: int
    chrom: int
    pos: int
    ref: str
    alts: list[str]
    failed_filter: bool
    info: bytes
    format: bytes
    cells: bytes

    @cached_property
    def starts(self) -> np.ndarray:
        """Of each sample's cell, and of one more past the end."""
        tabs = np.flatnonzero(np.frombuffer(self.cells, np.uint8) == _TAB)
        return np.concatenate([[0], tabs + 1, [len(self.cells) + 1]])

    def cell(self, column: int) -> bytes:
        """Column -1 stands for a sample that the file does not have."""
        if column < 0:
            return b"."
        return self.cells[self.starts[column] : self.starts[column + 1] - 1].rstrip(b"\r\n")


def records_of(lines: Iterable[tuple[int, bytes]]) -> Iterator[Record]:
    """Those on the autosomes and X, of a file that the conversion has found to be whole."""
    for number, line in lines:
        fields = line.split(b"\t", FIXED_COLUMNS)
        if len(fields) > FIXED_COLUMNS and (chrom := chromosome_of_contig(fields[0])):
            ref, *alts = (fields[3] + b"," + fields[4]).decode(errors="replace").upper().split(",")
            yield Record(
                number, chrom, int(fields[1]), ref, alts, fails_filter(fields[6]), *fields[7:]
            )


@kernel
def non_reference(cells: bytes, is_wanted: np.ndarray, most: int) -> np.ndarray:
    """The wanted columns whose GT may have an ALT: it does not start with two of 0 and a dot.

    The search ends once it has found more than `most`.
    """
    found, n, at, last = np.empty(len(is_wanted), np.int64), 0, 0, len(cells) - 1
    for column in range(len(is_wanted)):
        first, second = cells[min(at, last)], cells[min(at + 2, last)]
        has_alt = (first != _DOT) & ((first != _ZERO) | ((second != _ZERO) & (second != _DOT)))
        found[n] = column
        n += has_alt & is_wanted[column]
        if n > most:
            break
        while at < last and cells[at] != _TAB:
            at += 1
        at += 1
    return found[:n]


class ChosenCells:
    """Collects a normal's and a tumor's cell at a time, each for one ALT, to parse them at once."""

    def __init__(self, path: str, min_depth: int) -> None:
        self._path, self._min_depth = path, min_depth
        self._chosen: list[tuple[bytes, bytes, int, int, int]] = []

    def add(self, record: Record, alt: int, normal: int, tumor: int) -> None:
        text = b"%b\t%b\n" % (record.cell(normal), record.cell(tumor))
        bit = 1 << alt if alt < MOST_ALLELES else 0
        self._chosen.append((text, roles_of(record.format), 1 + len(record.alts), bit, record.line))

    def parse(self) -> tuple[np.ndarray, np.ndarray]:
        """The normals' copies of ALT or MISSING, and (rows, normal or tumor, REF or ALT) reads.

        A tumor's reads count whatever its call.
        """
        parsed = Parsed.empty(len(self._chosen), 2)
        if self._chosen:
            texts, roles, n_alleles, bits, lines = zip(*self._chosen, strict=True)
            text, keys = (np.frombuffer(b"".join(parts), np.uint8) for parts in (texts, roles))
            alleles = np.array(n_alleles, np.int64), np.array(bits, np.int64)
            bad, _ = parse_calls(
                text, keys.reshape(len(texts), -1), *alleles, self._min_depth, parsed
            )
            if bad >= 0:  # the conversion reads no GT of an indel
                raise InputError(
                    f"{self._path}, line {lines[bad]:,}: a GT is no genotype of this site"
                )
        self._chosen.clear()
        return parsed.calls[:, 0], parsed.depths
