"""Write the store from the readers' pieces."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.base.errors import InputError, name_some
from pairgwas.base.files import atomically, write_json
from pairgwas.base.genome import AUTOSOMES, ELSEWHERE, X
from pairgwas.store.joining import count_lost_calls, joined_phase_sets, joined_plane
from pairgwas.store.masking import Verdict
from pairgwas.store.matching import (
    Consensus,
    Group,
    Listing,
    agree_on_sites,
    group_by_samples,
    list_records,
)
from pairgwas.store.outputs import PHASE_SETS, STORED_SITES, UNSTORED
from pairgwas.store.pieces import Piece
from pairgwas.store.planes import PLANES
from pairgwas.store.reader import FORMAT_VERSION, chromosome_file
from pairgwas.store.sites import BASES, FLAW_WORDS, Flaw, place_names, site_keys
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


def _with_names(sites: pd.DataFrame, chrom: int) -> pd.DataFrame:
    unnamed = sites[sites["snp"].isna()]
    alleles = (unnamed[allele].fillna(".").tolist() for allele in ("allele_a", "allele_b"))
    names = place_names([str(chrom).replace(str(X), "X")] * len(unnamed), unnamed["pos"], *alleles)
    return sites.fillna({"snp": names.to_pandas().set_axis(unnamed.index)})


def _excluded(sites: pd.DataFrame) -> pd.DataFrame:
    sites = sites.sort_values(["pos", "snp"])
    return pd.DataFrame({"snp": sites["snp"], "reason": FLAW_WORDS[sites["flaw"]]}, dtype="str")


def _agreed_sites(group: Group, chrom: int, agreed: Consensus) -> pd.DataFrame:
    listing = list_records(group, chrom)
    sites = _described(group, chrom, listing)
    sites.loc[listing.leads, "flaw"] = agreed.flaw
    stored, kept = sites["flaw"] == Flaw.NONE, agreed.flaw == Flaw.NONE
    sites["ref_allele"] = pd.Series(dtype="str")
    for name in ("allele_a", "allele_b", "ref_allele"):
        sites.loc[stored, name] = BASES[getattr(agreed, name)[kept]]
    return _with_names(sites, chrom)


def _write_chromosome(
    folder: Path, groups: list[Group], chrom: int, agreed: Consensus, sites: pd.DataFrame
) -> None:
    pieces = [piece for group in groups for piece in group]
    sites = sites.assign(site=site_keys(chrom, sites["pos"])).drop(columns="flaw")
    parquet.save(STORED_SITES, chromosome_file(folder, chrom, "sites.parquet"), [sites])
    for plane in PLANES:
        if any(piece.file(plane).exists() for piece in pieces):
            with open(chromosome_file(folder, chrom, f"{plane.name}.bin"), "wb") as file:
                file.writelines(joined_plane(plane, groups, chrom, agreed))
    if any(piece.phase_sets_file.exists() for piece in pieces):
        sets = chain([parquet.empty(PHASE_SETS)], joined_phase_sets(groups, chrom, agreed))
        parquet.save(PHASE_SETS, chromosome_file(folder, chrom, "phase_sets.parquet"), sets)


def _passed_over(group: Group, chrom: int) -> pd.DataFrame:
    sites = _with_names(_described(group, chrom, list_records(group, chrom)), chrom)
    return _excluded(sites.replace({"flaw": {Flaw.NONE: Flaw.NOT_AUTOSOMAL}}))


def open_pieces(folders: Sequence[str | Path]) -> list[Piece]:
    """The pieces in these folders, in an order that does not depend on their batches."""
    found = [path.parent for folder in folders for path in Path(folder).glob("*/piece.json")]
    return sorted(map(Piece.open, found), key=lambda piece: piece.source)


def assemble(pieces: Sequence[Piece], destination: str | Path) -> None:
    groups, others = group_by_samples(pieces)
    verdicts = np.sum([piece.verdicts for piece in pieces], axis=0)
    n_sites = {}

    def store_each_chromosome(folder: Path) -> Iterator[pd.DataFrame]:
        for chrom in (*AUTOSOMES, X) if groups else ():
            if not any(chrom in piece.chromosomes for group in groups for piece in group):
                continue
            agreed = agree_on_sites(groups, chrom)
            sites = _agreed_sites(groups[0], chrom, agreed)
            if (stored := sites["flaw"] == Flaw.NONE).any():
                n_sites[chrom] = int(stored.sum())
                _write_chromosome(folder, groups, chrom, agreed, sites[stored])
                count_lost_calls(groups, chrom, agreed, verdicts)
            yield _excluded(sites[~stored])
        if others:
            yield _passed_over(others, X)
        yield _passed_over([*(groups[0] if groups else []), *others], ELSEWHERE)

    with atomically(destination) as folder:
        folder.mkdir()
        parquet.save(UNSTORED, folder / "excluded.parquet", store_each_chromosome(folder))
        if not n_sites.keys() - {X}:
            reasons = parquet.load(UNSTORED, folder / "excluded.parquet")["reason"].value_counts()
            counts = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
            raise InputError(
                f"{name_some(piece.source for piece in pieces)}: no site is an autosomal SNV with"
                f" two alleles ({counts or 'there are no sites'}). Give genotypes at germline"
                " SNPs on chromosomes 1 to 22."
            )
        manifest = {
            "format_version": FORMAT_VERSION,
            "samples": [sample for group in groups for sample in group[0].samples],
            "n_sites": n_sites,
            "verdicts": {verdict.name: int(verdicts[verdict]) for verdict in Verdict},
        }
        write_json(folder / "manifest.json", manifest)
