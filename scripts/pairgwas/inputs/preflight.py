"""Read a study's headers and tables, and say what a run would find."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from pairgwas.base.errors import InputError, name_some
from pairgwas.base.user_tables import require_header
from pairgwas.inputs.affy_annotation import check_annotation_header
from pairgwas.inputs.discovery import as_sources, genotype_kind
from pairgwas.inputs.gene_lists import read_gene_list
from pairgwas.inputs.genetic_map import GeneticMap
from pairgwas.inputs.labels import check_keep
from pairgwas.inputs.maf import MAF_COLUMNS, PREDICTION_COLUMNS
from pairgwas.inputs.plink import check_positions
from pairgwas.inputs.refflat import read_refflat
from pairgwas.inputs.roster import roster_of
from pairgwas.inputs.set_files import read_bed, read_gmt

Files = Mapping[str, Sequence[str]]


def _people(config: Mapping[str, Any], files: Files) -> Iterator[str]:
    kind, build = genotype_kind(config["genotypes"]), config.get("build")
    roster = roster_of(kind, files, build)
    patients, unit = roster.patients, "pairs" if "pairs" in config else "people"
    lacking = {sample for samples in roster.absent.values() for sample in samples}
    is_incomplete = patients["normal"].isin(lacking) | patients["tumor"].isin(lacking)
    reasons = patients["reason"].mask(is_incomplete, "a sample is missing from the genotypes")
    yield f"{unit}: {(reasons == '').sum():,} kept, {(reasons != '').sum():,} dropped"
    for reason, own in patients[reasons != ""].groupby(reasons):
        yield f"  {reason}: {len(own):,} ({name_some(own['patient'])})"
    yield f"samples not used: {len(roster.unused):,}"
    for reason, own in roster.unused.groupby("reason"):
        yield f"  {reason}: {len(own):,} ({name_some(own['sample'], 3)})"
    if "labels" in files:
        counts = patients["label"][reasons == ""].replace("", "unknown").value_counts()
        yield "labels: " + ", ".join(f"{label} {count:,}" for label, count in counts.items())
    if roster.unmatched_exclusions:
        yield f"on the exclude list, but not in the study: {name_some(roster.unmatched_exclusions)}"
    yield from (f"missing from the genotypes: {sample}" for sample in sorted(lacking))
    roster.require_complete()
    check_keep(config["ancestry"]["keep"], patients["label"])
    for source in as_sources(kind, files["genotypes"]) if kind == "plink" else ():
        check_positions(source[1], build)


def preflight(config: Mapping[str, Any], files: Files, say: Callable[[str], None]) -> None:
    """Go through every check, and then raise one InputError with all the faults."""
    build: Any = config.get("build")

    def annotation(paths: Sequence[str]) -> str:
        check_annotation_header(paths[0], build)
        return "the header is in order"

    def mutations(paths: Sequence[str]) -> str:
        for path in paths:
            require_header(path, MAF_COLUMNS | PREDICTION_COLUMNS)
        return f"{len(paths):,} MAF files"

    readers: dict[str, Callable[[Sequence[str]], str]] = {
        "annotation": annotation,
        "refflat": lambda paths: f"{len(read_refflat(paths[0], build)):,} transcripts on {build}",
        "genetic_map": lambda paths: f"{len(GeneticMap(paths, build).chromosomes)} chromosomes",
        "known_genes": lambda paths: f"{read_gene_list(paths)['gene'].nunique():,} symbols",
        "mutations": mutations,
        "pathways": lambda paths: f"{len(read_gmt(paths[0])):,}",
        "domains": lambda paths: f"{len(read_bed(paths[0], build)):,}",
    }
    faults = []
    for name in ("genotypes", *(name for name in readers if name in files)):
        try:
            if name in readers:
                say(f"{name.replace('_', ' ')}: {readers[name](files[name])}")
                continue
            say(f"genotypes: {len(files[name]):,} files")
            for line in _people(config, files):
                say(line)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
