"""Put the call fields of all filesets side by side, at one chromosome's stored sites."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from pairgwas.core.threads import for_each_span, spans
from pairgwas.io.store import packing
from pairgwas.io.store.building.converted import RECORD, ConvertedFileset
from pairgwas.io.store.building.matching import Group, list_records
from pairgwas.io.store.call_status import CallStatus
from pairgwas.io.store.fields import ABSENT, CALLS, CallField
from pairgwas.io.store.packing import FIRST_HAS_A, FIRST_HAS_B, MISSING, UNPHASED, recoding
from pairgwas.io.store.sites import UNKNOWN, Flaw

# Each window opens every file, so it grows with their number.
_WINDOW_BYTES, _MOST_GROWTH = 16 << 20, 16
_BLOCK_BYTES = 8 << 20


@dataclass(frozen=True)
class _Share:
    """One fileset's part: its `records` fill the store's `rows`, for `samples` from `start` on.

    `first` and `second` are the store's code for two copies of each of the fileset's alleles.
    """

    fileset: ConvertedFileset
    samples: list[str]
    start: int
    rows: np.ndarray
    records: np.ndarray
    first: np.ndarray
    second: np.ndarray

    def recodings(self, field: CallField, at: np.ndarray) -> np.ndarray:
        if field is ABSENT:
            return recoding(self.records["flaw"][at] == Flaw.NOT_IN_FILE, 0, 0, 0)
        first, second = self.first[at], self.second[at]
        has_both = np.maximum(first, second) != MISSING
        if field is CALLS:
            return recoding(first, np.where(has_both, 1, MISSING), second, MISSING)
        sides = np.where(first == 0, FIRST_HAS_A, FIRST_HAS_B)
        return recoding(UNPHASED, sides, FIRST_HAS_A + FIRST_HAS_B - sides, UNPHASED) * has_both

    def place(self, field: CallField, window: slice, joined: np.ndarray) -> None:
        """Copy into `joined`, which holds the `window` of the store's rows."""
        inside = np.flatnonzero((self.rows >= window.start) & (self.rows < window.stop))
        size = max(_BLOCK_BYTES // field.row_bytes(len(self.samples)), 1)
        place = partial(self._place_rows, field, joined, window.start)
        for_each_span(lambda span: place(inside[span]), len(inside), size)

    def _place_rows(self, field: CallField, joined: np.ndarray, top: int, at: np.ndarray) -> None:
        fileset, records, rows = self.fileset, self.records.take(at), self.rows[at] - top
        usable = (records["flaw"] == Flaw.NONE) & (field is not ABSENT)
        for block, samples in enumerate(fileset.blocks):
            n, start = len(samples), self.start + sum(map(len, fileset.blocks[:block]))
            values = field.shaped(np.zeros((len(at), field.row_bytes(n)), np.uint8))
            values[usable] = field.read(fileset.file(field, block), n, records["row"][usable])
            if fileset.samples != self.samples:
                values = field.select(values, pd.Index(samples).get_indexer(self.samples))
                n, start = len(self.samples), self.start
            if field.is_packed:
                packing.place_columns(values, n, self.recodings(field, at), joined, rows, start)
                continue
            for allele, codes in enumerate((self.first[at], self.second[at])):
                kept = codes != MISSING
                joined[rows[kept], start : start + n, codes[kept] // 2] = values[kept, :, allele]


def _at_positions(group: Group, chrom: int, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group's record at each position, and the number of its fileset."""
    records, owners, leads = list_records(group, chrom)
    lacking = np.zeros(1, RECORD)
    lacking["flaw"] = Flaw.NOT_IN_FILE
    records, owners = np.append(records.compress(leads), lacking), np.append(owners[leads], 0)
    rows = records["pos"][:-1].searchsorted(positions)
    rows[records["pos"][rows] != positions] = -1
    return records.take(rows), owners[rows]


@dataclass(frozen=True)
class Join:
    """The `groups` on one chromosome, at its `agreed` sites, for all of the store's `samples`."""

    groups: Sequence[Group]
    chrom: int
    agreed: np.ndarray
    samples: list[str]

    def _shares(self) -> Iterator[_Share]:
        stored, start = self.agreed["flaw"] == Flaw.NONE, 0
        allele_a, allele_b = self.agreed["first"][stored], self.agreed["second"][stored]
        for group in self.groups:
            # A single group fills every column, also if it is an X of the women alone.
            samples = group[0].samples if len(self.groups) > 1 else self.samples
            records, owners = _at_positions(group, self.chrom, self.agreed["pos"][stored])
            flawed = records["flaw"] != Flaw.NONE
            first, second = (
                np.select([flawed, codes == allele_a, codes == allele_b], [MISSING, 0, 2], MISSING)
                for codes in (records["first"], records["second"])
            )
            for owner in np.unique(owners):
                at = np.flatnonzero(owners == owner)
                of_sites = records.take(at), first[at], second[at]
                yield _Share(group[owner], samples, start, at, *of_sites)
            start += len(samples)

    def windows(self, field: CallField) -> Iterator[memoryview]:
        """The field's bytes, a window of sites at a time. Each overwrites the last."""
        width = field.row_bytes(len(self.samples))
        n_sites = int((self.agreed["flaw"] == Flaw.NONE).sum())
        size = max(_WINDOW_BYTES * min(len(self.groups), _MOST_GROWTH) // width, 1)
        room = np.empty((min(size, n_sites), width), np.uint8)
        shares = list(self._shares()) if len(self.groups) == 1 else None
        for window in spans(n_sites, size):
            joined = room[: window.stop - window.start]
            joined[:] = 0
            for share in shares or self._shares():
                if field is ABSENT or field in share.fileset.fields:
                    share.place(field, window, field.shaped(joined))
            yield joined.data

    def count_lost_calls(self, status_counts: np.ndarray) -> None:
        """Add to `status_counts` the calls that the join makes missing."""
        for share in self._shares() if len(self.groups) > 1 else ():
            usable, n = share.records["flaw"] == Flaw.NONE, len(share.samples)
            is_absent = share.records["flaw"] == Flaw.NOT_IN_FILE
            status_counts[CallStatus.NOT_IN_FILE] += n * is_absent.sum()
            status_counts[CallStatus.SITE_FAILED] += n * (~usable & ~is_absent).sum()
            strays = usable & (share.second == MISSING) & (share.records["second"] != UNKNOWN)
            if strays.any():
                packed = CALLS.read(share.fileset.file(CALLS), n, share.records["row"][strays])
                carriers = np.isin(packing.unpack(packed, np.arange(n)), (1, 2)).sum()
                status_counts[[CallStatus.CALLED, CallStatus.THIRD_ALLELE]] += (-carriers, carriers)

    def phase_sets(self) -> Iterator[pd.DataFrame]:
        """row, sample and set, for the phased heterozygotes that name a set."""
        for share in self._shares():
            if not share.fileset.phase_sets_file.exists():
                continue
            usable = share.records["flaw"] == Flaw.NONE
            fileset_rows, rows = pd.Index(share.records["row"][usable]), share.rows[usable]
            columns = pd.Index(self.samples).get_indexer(share.fileset.samples)
            with open(share.fileset.phase_sets_file, "rb") as file:
                while len(named := np.fromfile(file, np.int32, 3 << 20).reshape(-1, 3)):
                    found, sample = fileset_rows.get_indexer(named[:, 0]), columns[named[:, 1]]
                    kept = (found >= 0) & (sample >= 0)
                    sets = {"row": rows[found[kept]], "sample": sample[kept], "set": named[kept, 2]}
                    yield pd.DataFrame(sets, dtype=np.int32)
