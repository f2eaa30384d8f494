"""Grow a chromosome's forest from the store, and keep it in a shard's folder.

The large tables are written there as headless gzip members, so that joining them is a copy.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pairgwas.base import tables
from pairgwas.base.files import atomically
from pairgwas.base.jit import kernel
from pairgwas.base.threads import in_threads, spans
from pairgwas.cohort.blocks import block_calls, snp_blocks
from pairgwas.forest.build import Forest
from pairgwas.forest.variables import NO_VALUE, Variables, offsets_of, runs
from pairgwas.store.packing import rows_per_block
from pairgwas.store.reader import Store, chromosome_file

PROBABILITY_COLUMNS = ["node", "parent", "parent_class", "probabilities"]
INTERNAL_COLUMNS = ["snp", "root_offset"]
_TAB, _NEWLINE, _ZERO, _N, _A = b"\t\n0NA"


def read_variables(store: Store, snps: pd.DataFrame, normals: np.ndarray) -> Variables:
    def read(block: pd.DataFrame) -> Variables:
        return Variables.from_values(block_calls(store, block, normals), 3)

    return Variables.join(list(in_threads(read, snp_blocks(store, snps))))


def named_nodes(forest: Forest, snps: pd.DataFrame) -> pd.DataFrame:
    """The nodes as users see them, with each SNP's number and the rows from a node to its root."""
    chrom, nodes = int(snps["chrom"].iloc[0]), forest.nodes
    layers = nodes["layer"].iloc[len(snps) :]
    serials = layers.groupby(layers).cumcount() + 1
    latent = f"chr{chrom}_L" + layers.astype("str") + "_" + serials.astype("str")
    names = pd.concat([snps["snp"], latent]).array
    return pd.DataFrame(
        {
            "node": names,
            "chrom": np.int8(chrom),
            "pos": nodes["pos"],
            "layer": nodes["layer"].astype(np.int16),
            "parent": names.take(nodes["parent"].to_numpy(), allow_fill=True),
            "tree": names.take(nodes["root"].to_numpy()),
            **nodes[["n_snps", "start", "end", "n_classes", "information"]],
            "snp": np.concatenate([snps.index, np.full(len(latent), -1)]),
            "root_offset": nodes["root"] - nodes.index,
        }
    )


def _probability_rows(forest: Forest, named: pd.DataFrame) -> Iterator[pd.DataFrame]:
    n_classes, parents = forest.nodes["n_classes"].to_numpy(), forest.nodes["parent"].to_numpy()
    for span in spans(len(named), tables.BATCH_ROWS // 4):
        n_rows = np.where(parents[span] >= 0, n_classes[parents[span]], 1)
        cells = runs(forest.nodes["table"].to_numpy()[span], n_rows * n_classes[span])
        text = pa.array(forest.probabilities[cells].round(5)).cast(pa.string())
        lists = pa.LargeListArray.from_arrays(offsets_of(np.repeat(n_classes[span], n_rows)), text)
        rows = named[["node", "parent"]].iloc[np.repeat(np.arange(span.start, span.stop), n_rows)]
        parent_class = pd.Series(runs(np.zeros_like(n_rows), n_rows), rows.index, "Int64")
        yield rows.assign(
            parent_class=parent_class.where(rows["parent"].notna().to_numpy()).array,
            probabilities=pc.binary_join(lists, ",").to_pandas().array,
        )


@kernel
def _value_lines(names: np.ndarray, values: np.ndarray, text: np.ndarray) -> int:
    at, name_at = 0, 0
    for row in values:
        while names[name_at] != _NEWLINE:
            text[at] = names[name_at]
            at, name_at = at + 1, name_at + 1
        name_at += 1
        for value in row:
            text[at] = _TAB
            if value > 9:
                text[at + 1] = _N if value == NO_VALUE else _ZERO + value // 10
                at += 1
            text[at + 1] = _A if value == NO_VALUE else _ZERO + value % 10
            at += 2
        text[at] = _NEWLINE
        at += 1
    return at


def _latent_values(forest: Forest, named: pd.DataFrame) -> Iterator[bytes]:
    n_snps = int((named["layer"] == 0).sum())

    def encode(span: slice) -> bytes:
        rows = slice(n_snps + span.start, n_snps + span.stop)
        names = np.frombuffer("\n".join([*named["node"].iloc[rows], ""]).encode(), np.uint8)
        values = forest.variables.values(rows)
        text = np.empty(len(names) + 3 * values.size, np.uint8)
        return tables.gzipped(text[: _value_lines(names, values, text)].tobytes())

    block = rows_per_block(3 * forest.variables.n_people)
    return in_threads(encode, spans(len(named) - n_snps, block))


def save_forest(folder: Path, forest: Forest, snps: pd.DataFrame, with_variables: bool) -> None:
    """`with_variables` keeps the bitsets too, which only the association tests read."""
    chrom, named = int(snps["chrom"].iloc[0]), named_nodes(forest, snps)
    tables.save(chromosome_file(folder, chrom, "nodes.parquet"), named)
    probabilities = chromosome_file(folder, chrom, "probabilities.gz")
    tables.write_tsv(probabilities, _probability_rows(forest, named), header=False)
    with open(chromosome_file(folder, chrom, "values.gz"), "wb") as file:
        file.writelines(_latent_values(forest, named))
    if with_variables:
        np.save(chromosome_file(folder, chrom, "planes.npy"), forest.variables.planes)


def load_variables(nodes_file: Path, n_people: int) -> Variables:
    planes = np.load(nodes_file.with_name(nodes_file.name.replace("nodes.parquet", "planes.npy")))
    n_classes = tables.load(nodes_file, ["n_classes"])["n_classes"].to_numpy()
    return Variables(planes, offsets_of(n_classes), n_people)


def chromosome_files(folders: Sequence[str], suffix: str) -> list[Path]:
    """One kind of file from all the shards' folders, in the order of the chromosomes."""
    files = (file for folder in folders for file in Path(folder).glob(f"chr*.{suffix}"))
    return sorted(files, key=lambda file: int(file.name.partition(".")[0].removeprefix("chr")))


def join_parts(path: str | Path, columns: Sequence[str], parts: Sequence[Path]) -> None:
    with atomically(path) as scratch, open(scratch, "wb") as joined:
        joined.write(tables.gzipped(tables.tsv_bytes(pd.DataFrame(columns=columns))))
        for part in parts:
            with open(part, "rb") as file:
                shutil.copyfileobj(file, joined)
