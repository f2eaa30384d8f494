"""Read which normal and which tumor belong to each patient."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pairgwas.base.discovery import array_name
from pairgwas.base.errors import InputError, name_some
from pairgwas.counts.formats import pileup_samples
from pairgwas.genotypes.samples import MAX_SAMPLES
from pairgwas.people import tcga_sheets
from pairgwas.people.exclusions import Exclusions
from pairgwas.people.tcga_sheets import Specimen
from pairgwas.tables.typed import find_header, read_rows

_COLUMNS = {
    "patient": ["patient", "patient id"],
    "normal": ["normal", "normal id", "normal sample"],
    "tumor": ["tumor", "tumour", "tumor id", "tumour id", "tumor sample", "tumour sample"],
}


@dataclass(frozen=True)
class Pair:
    """`reason` says why the patient is dropped, and is empty if not."""

    patient: str
    normal: str | None
    tumor: str | None
    reason: str = ""


@dataclass
class Pairing:
    """`unused` gives the reason for each listed sample that is in no pair, and `barcodes`
    what a sheet calls each."""

    pairs: list[Pair] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)
    barcodes: dict[str, str] = field(default_factory=dict)


def pileup_names(pairs: Iterable[Pair]) -> dict[str, str]:
    """A pileup is named as its patient, and its two samples take their names from that pair."""
    return {
        unnamed: name
        for pair in pairs
        for unnamed, name in zip(
            pileup_samples(pair.patient), (pair.normal, pair.tumor), strict=True
        )
        if name and pair.normal and pair.tumor
    }


def _read_pairs_table(path: str, by_file: bool, exclusions: Exclusions) -> Pairing:
    pairing = Pairing()
    lines: dict[tuple[str, str], list[int]] = defaultdict(list)
    for line, row in read_rows(path, _COLUMNS):
        if empty := [column for column, cell in row.items() if not cell]:
            raise InputError(
                f"{path}, line {line:,}: the {empty[0]} is empty; fill it, or drop the row"
            )
        if 2 * len(pairing.pairs) >= MAX_SAMPLES:
            raise InputError(f"{path}: more pairs than the limit of {MAX_SAMPLES // 2:,}")
        normal, tumor = (array_name(row[k]) if by_file else row[k] for k in ("normal", "tumor"))
        for key in (("sample", normal), ("sample", tumor), ("patient", row["patient"])):
            lines[key].append(line)
        reason = exclusions.reason(row["patient"], normal, tumor)
        pairing.pairs.append(Pair(row["patient"], normal, tumor, reason))
    if repeats := [
        f"{what} {name} (lines {name_some(where)})"
        for (what, name), where in lines.items()
        if len(where) > 1
    ]:
        raise InputError(f"{path}: listed more than once: {name_some(repeats)}")
    return pairing


def _choose_pairs(path: str, specimens: Collection[Specimen], exclusions: Exclusions) -> Pairing:
    pairing = Pairing()
    by_patient: dict[str, list[Specimen]] = defaultdict(list)
    barcodes = pairing.barcodes
    withdrawn = {specimen.name for specimen in specimens if not specimen.included}
    for specimen in specimens:
        if (other := barcodes.setdefault(specimen.name, specimen.barcode)) != specimen.barcode:
            raise InputError(
                f"{path}: {specimen.name} is listed for two samples, {other} and {specimen.barcode}"
            )
        usable = by_patient[specimen.patient]
        if reason := exclusions.reason(specimen.patient, specimen.barcode, specimen.name):
            pairing.unused[specimen.name] = reason
        elif specimen.name in withdrawn:
            pairing.unused[specimen.name] = "the SDRF says not to include it"
        else:
            pairing.unused[specimen.name] = "neither a tumor nor a normal"
            usable.append(specimen)
    for patient, usable in by_patient.items():
        chosen: dict[str, str | None] = {}
        for tissue in ("normal", "tumor"):
            names = [s.name for s in tcga_sheets.best_first(usable, tumors=tissue == "tumor")]
            pairing.unused.update(dict.fromkeys(names, f"another {tissue} was chosen"))
            chosen[tissue] = names[0] if names else None
            pairing.unused.pop(chosen[tissue] or "", None)
        lacking = [tissue for tissue, name in chosen.items() if name is None]
        reason = f"no usable {' or '.join(lacking)} sample" if lacking else ""
        pairing.pairs.append(Pair(patient, chosen["normal"], chosen["tumor"], reason))
    return pairing


def read_pairs(path: str, by_file: bool, exclusions: Exclusions) -> Pairing:
    """Read a pairs table, a GDC sample sheet or an SDRF, whichever `path` is.

    `by_file` says that the genotypes name their samples after array files.
    """
    if find_header(path, tcga_sheets.SHEET_COLUMNS):
        pairing = _choose_pairs(path, tcga_sheets.read_sample_sheet(path, by_file), exclusions)
    elif find_header(path, tcga_sheets.SDRF_COLUMNS):
        pairing = _choose_pairs(path, tcga_sheets.read_sdrf(path, by_file), exclusions)
    else:
        pairing = _read_pairs_table(path, by_file, exclusions)
    if not pairing.pairs:
        raise InputError(f"{path}: there are no pairs under the header")
    return pairing
