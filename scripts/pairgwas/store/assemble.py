"""Join the readers' pieces into the store: sort the sites, and put the samples side by side."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base import tables
from pairgwas.base.errors import InputError, name_some
from pairgwas.base.files import atomically, write_json
from pairgwas.base.genome import AUTOSOMES
from pairgwas.base.threads import in_threads, spans
from pairgwas.store import packing
from pairgwas.store.pieces import Piece
from pairgwas.store.reader import FORMAT_VERSION, chromosome_file

_IDENTITY = ["pos", "allele_a", "allele_b"]
_JOINT_CALLING = (
    "A site that a file lacks cannot be taken for 0/0. Call all samples jointly (with GATK"
    " GenotypeGVCFs or bcftools call, for example), so that each has a call at every site."
)

# The pieces that hold the same samples, at different sites.
Group = list[Piece]


def _group_by_samples(pieces: Sequence[Piece]) -> list[Group]:
    by_samples: dict[frozenset[str], Group] = {}
    for piece in pieces:
        by_samples.setdefault(frozenset(piece.samples), []).append(piece)
    groups = list(by_samples.values())
    times = Counter(sample for group in groups for sample in group[0].samples)
    if shared := {sample for sample, count in times.items() if count > 1}:
        sources = [group[0].source for group in groups if shared.intersection(group[0].samples)]
        raise InputError(
            f"{name_some(sources)}: these files share some samples ({name_some(sorted(shared))})"
            f" but not all. {_JOINT_CALLING}"
        )
    return groups


def _sorted_sites(group: Group, chrom: int) -> pd.DataFrame:
    parts = [piece.sites(chrom).assign(piece=i) for i, piece in enumerate(group)]
    sites = pd.concat(parts, ignore_index=True)
    if (np.diff(sites["pos"]) > 0).all():
        return sites
    return sites.sort_values([*_IDENTITY, "snp"], ignore_index=True)


def _require_same_sites(groups: list[Group], sites: list[pd.DataFrame], chrom: int) -> None:
    for group, other in zip(groups[1:], sites[1:], strict=True):
        if other[_IDENTITY].equals(sites[0][_IDENTITY]):
            continue
        both = sites[0].merge(other, how="outer", on=_IDENTITY, indicator=True)
        odd = both[both["_merge"] != "both"]
        example = f" (first at {chrom}:{odd['pos'].iloc[0]})" if len(odd) and chrom else ""
        pair = [groups[0][0].source, group[0].source]
        fewer, more = pair if len(sites[0]) <= len(other) else pair[::-1]
        if group[0].kind == "birdseed":
            raise InputError(f"{fewer}: lacks probes that {more} has{example}. Is it truncated?")
        raise InputError(
            f"{fewer} and {more} have different samples and different sites{example}."
            f" {_JOINT_CALLING}"
        )


def _piece_rows(piece: Piece, rows: np.ndarray, phase: bool) -> Iterator[tuple[np.ndarray, int]]:
    for block, samples in enumerate(piece.blocks):
        path = piece.phase_file if phase else piece.calls_file(block)
        if path.exists():
            yield packing.read_rows(path, len(samples), rows), len(samples)


def _joined_rows(
    groups: list[Group], sites: list[pd.DataFrame], phase: bool, span: slice
) -> memoryview:
    width = packing.row_bytes(sum(len(group[0].samples) for group in groups))
    joined = np.zeros((span.stop - span.start, width), np.uint8)
    group_start = 0
    for group, listed in zip(groups, sites, strict=True):
        owners, rows = listed["piece"].to_numpy()[span], listed["row"].to_numpy()[span]
        samples = group[0].samples
        for owner in np.unique(owners):
            piece, own = group[owner], owners == owner
            target = joined if own.all() else joined[own]
            start = group_start
            for packed, n_samples in _piece_rows(piece, rows[own], phase):
                if piece.samples != samples:
                    order = pd.Index(piece.samples).get_indexer(samples)
                    packed = packing.pack(packing.unpack(packed, order))
                packing.place_columns(packed, n_samples, target, start)
                start += n_samples
            if target is not joined:
                joined[own] = target
        group_start += len(samples)
    return joined.data


def _phase_sets(
    groups: list[Group], sites: list[pd.DataFrame], samples: list[str]
) -> Iterator[pd.DataFrame]:
    for group, listed in zip(groups, sites, strict=True):
        for owner, piece in enumerate(group):
            if not piece.phase_sets_file.exists():
                continue
            own = np.flatnonzero(listed["piece"] == owner)
            piece_rows = pd.Index(listed["row"].to_numpy()[own])
            columns = pd.Index(samples).get_indexer(piece.samples).astype(np.int32)
            with open(piece.phase_sets_file, "rb") as file:
                while len(named := np.fromfile(file, np.int32, 3 << 20).reshape(-1, 3)):
                    found = piece_rows.get_indexer(named[:, 0])
                    named = named[found >= 0]
                    row = own[found[found >= 0]].astype(np.int32)
                    yield pd.DataFrame(
                        {"row": row, "sample": columns[named[:, 1]], "set": named[:, 2]}
                    )


def _write_chromosome(
    folder: Path, chrom: int, groups: list[Group], sites: list[pd.DataFrame], samples: list[str]
) -> None:
    file = partial(chromosome_file, folder, chrom)
    pieces = [piece for group in groups for piece in group]
    tables.save(file("sites.parquet"), sites[0][["snp", *_IDENTITY]])
    blocks = spans(len(sites[0]), 4 * packing.rows_per_block(len(samples)))
    has_phase = any(piece.phase_file.exists() for piece in pieces)
    for phase in (False, True) if has_phase else (False,):
        with open(file("phase.bin" if phase else "calls.bin"), "wb") as out:
            out.writelines(in_threads(partial(_joined_rows, groups, sites, phase), blocks))
    if any(piece.phase_sets_file.exists() for piece in pieces):
        tables.save(file("phase_sets.parquet"), _phase_sets(groups, sites, samples))


def assemble(batch_folders: Sequence[str | Path], destination: str | Path) -> None:
    """Write the store from folders of pieces."""
    folders = [piece for batch in batch_folders for piece in Path(batch).glob("*/piece.json")]
    pieces = sorted((Piece.open(path.parent) for path in folders), key=lambda p: p.source)
    groups = _group_by_samples(pieces)
    samples = [sample for group in groups for sample in group[0].samples]
    snp_counts = {}

    def store_each_chromosome(folder: Path) -> Iterator[pd.DataFrame]:
        for chrom in (*AUTOSOMES, 0):
            sites = [_sorted_sites(group, chrom) for group in groups]
            _require_same_sites(groups, sites, chrom)
            reason = sites[0]["reason"]
            for other in sites[1:]:
                reason = reason.where(reason != "", other["reason"])
            repeated = sites[0]["pos"].duplicated(keep=False)
            reason = reason.mask(repeated & (reason == ""), "repeated position")
            usable = (reason == "").to_numpy()
            if usable.any():
                snp_counts[chrom] = int(usable.sum())
                _write_chromosome(folder, chrom, groups, [s[usable] for s in sites], samples)
            yield pd.DataFrame({"snp": sites[0]["snp"], "reason": reason})[~usable]

    with atomically(destination) as folder:
        folder.mkdir()
        tables.save(folder / "excluded.parquet", store_each_chromosome(folder))
        if not snp_counts:
            reasons = tables.load(folder / "excluded.parquet")["reason"].value_counts()
            counts = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
            raise InputError(
                f"{name_some(piece.source for piece in pieces)}: no site is an autosomal SNV with"
                f" two alleles ({counts or 'there are no sites'})"
            )
        manifest = {"format_version": FORMAT_VERSION, "samples": samples, "snp_counts": snp_counts}
        write_json(folder / "manifest.json", manifest)
