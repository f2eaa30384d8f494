"""Write the store from the readers' pieces."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base.errors import name_some
from pairgwas.base.genome import AUTOSOMES, ELSEWHERE, X
from pairgwas.store.joining import count_lost_calls, joined_phase_sets, joined_plane
from pairgwas.store.matching import (
    Consensus,
    Group,
    Listing,
    agree_on_sites,
    group_by_samples,
    list_records,
)
from pairgwas.store.outputs import PHASE_SETS
from pairgwas.store.pieces import Piece
from pairgwas.store.planes import PLANES
from pairgwas.store.reader import chromosome_file
from pairgwas.store.sites import BASES, Flaw
from pairgwas.store.writer import excluded_rows, save_sites, with_names, write_store
from pairgwas.tables import parquet


def _described(group: Group, chrom: int, listing: Listing) -> pd.DataFrame:
    """The records with their names, and their alleles as letters."""
    records = listing.records
    names = np.empty(len(records), object)
    for owner in np.unique(listing.pieces):
        own = listing.pieces == owner
        names[own] = group[owner].names(chrom, records["number"][own]).to_numpy()
    alleles = {
        name: BASES.take(records[side], mode="clip")
        for name, side in (("allele_a", "first"), ("allele_b", "second"))
    }
    sites = pd.DataFrame({"snp": names, **alleles}, dtype="str")
    return sites.assign(pos=records["pos"], flaw=records["flaw"])


def _agreed_sites(group: Group, chrom: int, agreed: Consensus) -> pd.DataFrame:
    listing = list_records(group, chrom)
    sites = _described(group, chrom, listing)
    sites.loc[listing.leads, "flaw"] = agreed.flaw
    stored, kept = sites["flaw"] == Flaw.NONE, agreed.flaw == Flaw.NONE
    sites["ref_allele"] = pd.Series(dtype="str")
    for name in ("allele_a", "allele_b", "ref_allele"):
        sites.loc[stored, name] = BASES[getattr(agreed, name)[kept]]
    return with_names(sites, chrom)


def _write_chromosome(
    folder: Path, groups: list[Group], chrom: int, agreed: Consensus, sites: pd.DataFrame
) -> None:
    pieces = [piece for group in groups for piece in group]
    save_sites(folder, chrom, sites)
    for plane in PLANES:
        if any(piece.file(plane).exists() for piece in pieces):
            with open(chromosome_file(folder, chrom, f"{plane.name}.bin"), "wb") as file:
                file.writelines(joined_plane(plane, groups, chrom, agreed))
    if any(piece.phase_sets_file.exists() for piece in pieces):
        sets = chain([parquet.empty(PHASE_SETS)], joined_phase_sets(groups, chrom, agreed))
        parquet.save(PHASE_SETS, chromosome_file(folder, chrom, "phase_sets.parquet"), sets)


def _passed_over(group: Group, chrom: int) -> pd.DataFrame:
    sites = with_names(_described(group, chrom, list_records(group, chrom)), chrom)
    return excluded_rows(sites.replace({"flaw": {Flaw.NONE: Flaw.NOT_AUTOSOMAL}}))


def open_pieces(folders: Sequence[str | Path]) -> list[Piece]:
    """The pieces in these folders, in an order that does not depend on their batches."""
    found = [path.parent for folder in folders for path in Path(folder).glob("*/piece.json")]
    return sorted(map(Piece.open, found), key=lambda piece: piece.source)


def assemble(pieces: Sequence[Piece], destination: str | Path) -> None:
    groups, others = group_by_samples(pieces)
    verdicts = np.sum([piece.verdicts for piece in pieces], axis=0)

    def store_each_chromosome(folder: Path) -> Iterator[pd.DataFrame]:
        for chrom in (*AUTOSOMES, X) if groups else ():
            if not any(chrom in piece.chromosomes for group in groups for piece in group):
                continue
            agreed = agree_on_sites(groups, chrom)
            sites = _agreed_sites(groups[0], chrom, agreed)
            if (stored := sites["flaw"] == Flaw.NONE).any():
                _write_chromosome(folder, groups, chrom, agreed, sites[stored])
                count_lost_calls(groups, chrom, agreed, verdicts)
            yield excluded_rows(sites[~stored])
        if others:
            yield _passed_over(others, X)
        yield _passed_over([*(groups[0] if groups else []), *others], ELSEWHERE)

    samples = [sample for group in groups for sample in group[0].samples]
    source = name_some(piece.source for piece in pieces)
    write_store(destination, source, samples, verdicts, store_each_chromosome)
