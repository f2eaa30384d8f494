"""Find each rare variant's carriers, with their reads in both tissues. The normal decides."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from pairgwas.association.second_hits import outputs as out
from pairgwas.association.second_hits.rarity import Rarity
from pairgwas.core.errors import InputError
from pairgwas.core.tables.parquet import empty
from pairgwas.io.consequences.annotator import Annotator
from pairgwas.io.consequences.effects import Consequence, Effect, normalized
from pairgwas.io.consequences.outputs import CODING_EXONS, LISTED_VARIANTS
from pairgwas.io.consequences.stages import read_consequences
from pairgwas.io.readers.outputs import GERMLINE
from pairgwas.io.readers.vcf.cells import ChosenCells, Record, non_reference, records_of
from pairgwas.io.readers.vcf.header import VcfHeader, open_vcf
from pairgwas.io.store.blocks import block_calls, snp_blocks
from pairgwas.io.store.fields import DEPTHS
from pairgwas.io.study import Study
from pairgwas.io.writing import Parts
from pairgwas.qc.outputs import COHORT

VARIANT = ["chrom", "pos", "ref", "alt"]
_DESCRIPTION = [*VARIANT, "gene", "consequence", "source", "population_af", "failed_filter"]
_NO_EFFECT = Effect(None, Consequence.NONE, np.nan, "")  # type: ignore[arg-type]
_INDELS_FOR_BIAS, _ROWS_AT_ONCE = 20_000, 1 << 15


def pairs_of(study: Study) -> pd.DataFrame:
    return study.load(COHORT).dropna(subset="tumor").reset_index(drop=True)


def _has_depths(study: Study) -> bool:
    return any(study.store.has(DEPTHS, chrom) for chrom in study.store.n_sites)


def _carriers(
    rows: list[tuple],
    patients: pd.Series,
    calls: np.ndarray,
    reads: np.ndarray,
    elsewhere: Iterable[str] = (),
) -> pd.DataFrame:
    """A row is a pair's number and _DESCRIPTION. `reads` is (rows, tissue, REF or ALT).

    `elsewhere` names the patients whose tumors' reads are still to come.
    """
    found = pd.DataFrame(rows, columns=["patient", *_DESCRIPTION])
    found = found.astype(dict.fromkeys(("ref", "alt", "gene", "source"), "str"))
    found[["normal_ref", "normal_alt", "tumor_ref", "tumor_alt"]] = reads.reshape(-1, 4).astype(int)
    found = found.assign(patient=patients.array.take(found["patient"]), is_homozygous=calls == 2)
    found["tumor_is_elsewhere"] = found["patient"].isin(elsewhere)
    return found[np.isin(calls, (1, 2)) & (reads[:, 0].any(axis=1) | found["tumor_is_elsewhere"])]


class _VcfSearch:
    """One pass over each file, which parses the cells of carriers alone."""

    def __init__(self, study: Study, build: str, min_depth: int, max_af: float) -> None:
        self.study, self.build, self.min_depth = study, build, min_depth
        self.pairs = pairs_of(study)
        self.max_af, self.indels_wanted = max_af, _INDELS_FOR_BIAS
        self.annotators: dict[tuple[str, ...], Annotator] = {}
        rarity = Rarity(max_af, len(self.pairs))
        self._limit = cache(lambda has_af: rarity.most_carriers(0, 0 if has_af else np.nan))

    def _annotator(self, header: VcfHeader) -> Annotator:
        """Files that were annotated alike share one, since each loads the genes anew."""
        key = tuple(line for line in header.meta if line.startswith(("##INFO", "##VEP=")))
        if key not in self.annotators:
            self.annotators[key] = Annotator(self.study, header.meta, header.path, self.build)
        return self.annotators[key]

    def _wanted(self, annotator: Annotator, record: Record) -> Iterator[tuple[int, Effect]]:
        effects = annotator.effects(record.chrom, record.pos, record.ref, record.alts, record.info)
        for number, (alt, of_alt) in enumerate(zip(record.alts, effects, strict=True), 1):
            is_indel = len(alt) != len(record.ref) and alt.isalpha()
            for effect in of_alt or [_NO_EFFECT] * (is_indel and self.indels_wanted > 0):
                is_shown = effect.consequence >= Consequence.DAMAGING or not record.failed_filter
                if is_shown and not effect.frequency > self.max_af:
                    yield number, effect

    def carriers(self, path: str) -> Iterator[pd.DataFrame]:
        header, lines = open_vcf(path, self.build)
        normals, tumors = (
            pd.Index(header.samples).get_indexer(self.pairs[t]) for t in ("normal", "tumor")
        )
        if not len(present := np.flatnonzero(normals >= 0)):
            return
        annotator, pair_of = self._annotator(header), np.full(len(header.samples), -1)
        pair_of[normals[present]] = present
        is_normal = pair_of >= 0
        elsewhere = self.pairs["patient"][(tumors < 0) | (GERMLINE in self.study)]
        cells, rows = ChosenCells(path, self.min_depth), list[tuple]()

        def parsed() -> pd.DataFrame:
            found = _carriers(rows, self.pairs["patient"], *cells.parse(), elsewhere)
            rows.clear()
            return found

        for record in records_of(lines):
            for number, effect in self._wanted(annotator, record):
                most = len(present)
                if len(record.alts) == 1 and effect.consequence < Consequence.DAMAGING:
                    most = int(self._limit(not np.isnan(effect.frequency)))
                if len(columns := non_reference(record.cells, is_normal, most)) > most:
                    continue
                pairs = sorted(pair_of[columns].tolist())
                variant = record.chrom, *normalized(record.pos, record.ref, record.alts[number - 1])
                known = effect.gene, int(effect.consequence), effect.source, effect.frequency
                self.indels_wanted -= len(pairs) * (effect is _NO_EFFECT)
                for pair in pairs:
                    cells.add(record, number, normals[pair], tumors[pair])
                    rows.append((pair, *variant, *known, record.failed_filter))
            if len(rows) >= _ROWS_AT_ONCE:
                yield parsed()
        if rows:
            yield parsed()


def prepare_annotation(study: Study, refflat: str, annotations: str | None, build: str) -> Parts:
    if _has_depths(study):
        yield from read_consequences(refflat, annotations, build)
    elif annotations:
        raise InputError(
            "config: rare.annotations: the genotypes have no read depths, such as a VCF's AD, and"
            " rare variants cannot be tested without them. Remove the key."
        )
    else:
        yield from ((table, empty(table)) for table in (CODING_EXONS, LISTED_VARIANTS))


def read_carriers(
    study: Study, vcfs: Sequence[str], build: str, min_depth: int, max_af: float
) -> Parts:
    """Without `vcfs`, from the store."""
    search = _VcfSearch(study, build, min_depth, max_af)
    yield out.CARRIER_READS, empty(out.CARRIER_READS)
    for path in vcfs if _has_depths(study) else []:
        yield from ((out.CARRIER_READS, rows) for rows in search.carriers(path))
    annotators = list(search.annotators.values()) if vcfs else [Annotator(study)]
    if not vcfs:
        yield from ((out.CARRIER_READS, rows) for rows in _stored_carriers(study, *annotators))
    tally = sum((annotator.tally for annotator in annotators), Counter[str]())
    counts = {"name": pd.array(list(tally), "str"), "count": np.fromiter(tally.values(), int)}
    yield out.ANNOTATION_TALLY, pd.DataFrame(counts)


def _stored_carriers(study: Study, annotator: Annotator) -> Iterator[pd.DataFrame]:
    """Allele counts have SNVs alone. Where they name no REF, ALT is the rarer allele."""
    store, pairs = study.store, pairs_of(study)
    normals, tumors = (store.columns(pairs[tissue]) for tissue in ("normal", "tumor"))
    for chrom in (chrom for chrom in store.n_sites if store.has(DEPTHS, chrom)):
        sites = store.sites(chrom).assign(chrom=chrom, row=np.arange(store.n_sites[chrom]))
        for block in snp_blocks(store, sites, bytes_per_call=8):
            calls = block_calls(store, block, normals)
            b_is_commoner = (calls == 2).sum(axis=1) > (calls == 0).sum(axis=1)
            ref = block["ref_allele"].fillna(
                block["allele_b"].where(b_is_commoner, block["allele_a"])
            )
            flip = (ref == block["allele_b"]).to_numpy()
            alt = block["allele_a"].where(flip, block["allele_b"])
            calls = block_calls(store, block.assign(flip=flip), normals, of_minor=True)
            rows, at = list[tuple](), list[tuple[int, int]]()
            for row, variant in enumerate(zip(block["pos"], ref, alt, strict=True)):
                carriers = np.flatnonzero((calls[row] == 1) | (calls[row] == 2)).tolist()
                for effect in (
                    annotator.effects(chrom, *variant[:2], variant[2:])[0] if carriers else []
                ):
                    known = effect.gene, int(effect.consequence), effect.source, effect.frequency
                    rows += [(pair, chrom, *variant, *known, False) for pair in carriers]
                    at += [(row, pair) for pair in carriers]
            if rows:
                row, pair = np.transpose(at)
                depths = store.read(DEPTHS, chrom, block["row"].to_numpy())
                reads = depths[row[:, None], np.c_[normals[pair], tumors[pair]]]
                reads[flip[row]] = reads[flip[row], :, ::-1]
                yield _carriers(rows, pairs["patient"], calls[row, pair], reads)
