"""Write the store from converted filesets. This is its only writer."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from pairgwas.core.errors import InputError, name_some
from pairgwas.core.files import atomically, write_json
from pairgwas.core.genome import AUTOSOMES, ELSEWHERE, X
from pairgwas.core.tables import parquet
from pairgwas.core.threads import in_threads
from pairgwas.io.store.building import matching
from pairgwas.io.store.building.converted import ConvertedFileset, unread_in
from pairgwas.io.store.building.joining import Join
from pairgwas.io.store.building.matching import Group, list_records
from pairgwas.io.store.call_status import CallStatus, empty_status_counts
from pairgwas.io.store.chunks import write_chunks
from pairgwas.io.store.fields import ABSENT
from pairgwas.io.store.outputs import PHASE_SETS, STORED_SITES, UNSTORED
from pairgwas.io.store.reader import EXCLUDED_FILE, FORMAT_VERSION, chromosome_file, field_file
from pairgwas.io.store.sites import ALLELE_COLUMNS, ALLELES, FLAW_WORDS, Flaw, site_keys, with_names


def _described(group: Group, chrom: int, records: np.ndarray, owners: np.ndarray) -> pd.DataFrame:
    """Records of the group's filesets `owners`, with their names, and their alleles as letters."""
    names = np.empty(len(records), object)
    for owner in np.unique(owners):
        rows = owners == owner
        names[rows] = group[owner].names(chrom, records["number"][rows]).to_numpy()
    letters = {name: ALLELES.take(records[c], mode="clip") for c, name in ALLELE_COLUMNS.items()}
    sites = pd.DataFrame({"snp": names, **letters}, dtype="str")
    return with_names(sites.assign(pos=records["pos"], flaw=records["flaw"]), chrom)


def _sites(group: Group, chrom: int) -> pd.DataFrame:
    return _described(group, chrom, *list_records(group, chrom)[:2])


def _agreed_sites(join: Join, namers: np.ndarray) -> pd.DataFrame:
    """By position: each agreed site, with any other records that its namer has there."""
    parts = []
    for number in np.unique(namers):
        agreed, group = join.agreed.compress(namers == number), join.groups[number]
        records, owners, leads = list_records(group, join.chrom)
        named = np.isin(records["pos"], agreed["pos"])
        records.put(np.flatnonzero(leads & named), agreed)
        parts.append(_described(group, join.chrom, records.compress(named), owners[named]))
    return pd.concat(parts).sort_values("pos", kind="stable", ignore_index=True)


def _excluded(sites: pd.DataFrame) -> pd.DataFrame:
    """A record without a flaw is left out only if it is on an X that is not stored."""
    sites = sites.sort_values(["pos", "snp"])
    reasons = sites["flaw"].map(FLAW_WORDS | {Flaw.NONE: FLAW_WORDS[Flaw.NOT_AUTOSOMAL]})
    return pd.DataFrame({"snp": sites["snp"], "reason": reasons}, dtype="str")


def _write_chromosome(folder: Path, join: Join, sites: pd.DataFrame, marks_absent: bool) -> None:
    chrom, filesets = join.chrom, list(chain(*join.groups))
    sites = sites.assign(site=site_keys(chrom, sites["pos"])).drop(columns="flaw")
    parquet.save(STORED_SITES, chromosome_file(folder, chrom, "sites.parquet"), [sites])
    fields = {field for fileset in filesets for field in fileset.fields}
    for field in fields | {ABSENT} if marks_absent else fields:
        if field.is_packed:
            with open(field_file(folder, chrom, field), "wb") as file:
                file.writelines(join.windows(field))
        else:
            write_chunks(field_file(folder, chrom, field), join.windows(field), len(join.samples))
    if any(fileset.phase_sets_file.exists() for fileset in filesets):
        sets = chain([parquet.empty(PHASE_SETS)], join.phase_sets())
        parquet.save(PHASE_SETS, chromosome_file(folder, chrom, "phase_sets.parquet"), sets)


def _groups_by_chromosome(groups: list[Group], others: Group) -> dict[int, list[Group]]:
    """If no group has an X, it comes from those of the `others` that have it for most samples."""
    held = {chrom for fileset in chain(*groups) for chrom in fileset.chromosomes}
    holders = {chrom: groups for chrom in (*AUTOSOMES, X) if chrom in held}
    if groups and (on_x := [fileset for fileset in others if X in fileset.chromosomes]):
        most = max((set(fileset.samples) for fileset in on_x), key=len)
        holders.setdefault(X, [[fileset for fileset in on_x if set(fileset.samples) == most]])
    return holders


def assemble(
    filesets: Sequence[ConvertedFileset], destination: str | Path, least_carriers: float = 0
) -> None:
    """With `least_carriers`, the store is of VCFs whose gaps the alignments will fill. They may
    then have any sites, and only the common ones are stored."""
    groups, others = matching.group_by_samples(filesets)
    holders = _groups_by_chromosome(groups, others)
    samples = [sample for group in groups for sample in group[0].samples]
    status_counts = np.sum([fileset.status_counts for fileset in filesets], axis=0)
    n_sites = {}

    def write(folder: Path, chrom: int) -> tuple[int, np.ndarray, pd.DataFrame]:
        """Returns the number of stored sites, the change in `status_counts`, and the exclusions."""
        if not least_carriers:
            matching.require_like_sites(holders[chrom], chrom)
        agreed, namers = matching.agree_on_sites(holders[chrom], chrom)
        is_rare = (agreed["flaw"] == Flaw.NONE) & (agreed["carriers"] < least_carriers)
        agreed["flaw"][is_rare] = Flaw.TOO_RARE
        join, changes = Join(holders[chrom], chrom, agreed, samples), empty_status_counts()
        sites = _agreed_sites(join, namers)
        if (stored := sites["flaw"] == Flaw.NONE).any():
            _write_chromosome(folder, join, sites[stored], least_carriers > 0)
            join.count_lost_calls(changes)
        return int(stored.sum()), changes, _excluded(sites[~stored])

    def write_chromosomes(folder: Path) -> Iterator[pd.DataFrame]:
        """Yields the records that are left out, after those that a reader has listed itself."""
        listed = (fileset.folder / EXCLUDED_FILE for fileset in filesets)
        yield from (parquet.load(UNSTORED, path) for path in listed if path.exists())
        written = in_threads(partial(write, folder), holders)
        for chrom, (n_stored, changes, excluded) in zip(holders, written, strict=True):
            if n_stored:
                n_sites[chrom] = n_stored
            status_counts[:] += changes
            yield excluded
        if unstored := [fileset for fileset in others if fileset not in chain(*holders.get(X, ()))]:
            yield _excluded(_sites(unstored, X))
        yield _excluded(_sites([*chain(*groups[:1]), *others], ELSEWHERE))

    with atomically(destination) as folder:
        folder.mkdir()
        parquet.save(UNSTORED, folder / EXCLUDED_FILE, write_chromosomes(folder))
        if not n_sites.keys() - {X}:
            reasons = parquet.load(UNSTORED, folder / EXCLUDED_FILE)["reason"].value_counts()
            counts = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.items())
            raise InputError(
                f"{name_some(fileset.source for fileset in filesets)}: no site is an autosomal SNV"
                f" with two alleles ({counts or 'there are no sites'}). Give genotypes at germline"
                " SNPs on chromosomes 1 to 22."
            )
        manifest = {
            "format_version": FORMAT_VERSION,
            "samples": samples,
            "n_sites": n_sites,
            "verdicts": {status.name: int(status_counts[status]) for status in CallStatus},
        }
        if unread := unread_in(filesets):
            manifest["unread_signal"] = unread
        write_json(folder / "manifest.json", manifest)
