import gzip

import numpy as np
import pandas as pd
import pytest

from pairgwas.core.files import atomically
from pairgwas.core.tables.columns import SITE
from pairgwas.core.tables.declare import DECLARED, Table, number, table, text, whole
from pairgwas.core.tables.numbers import as_text
from pairgwas.core.tables.parquet import Mismatch, joined, rows_of
from pairgwas.core.tables.tsv import write_tsv
from pairgwas.io.study import Study
from support.stages import put
from support.studies import read

ONE = table("test_one", {**SITE, "a": whole("")}, key="site", public="one.tsv")
OTHER = table("test_other", {**SITE, "b": number("")}, key="site")
NAMED = table("test_named", {"name": text("")}, key="name")
for declared in (ONE, OTHER, NAMED):
    DECLARED.remove(declared)


def rows(sites, **columns):
    return pd.DataFrame(columns, pd.Index(sites, name="site"))


def test_numbers_keep_six_digits_at_any_size(tmp_path):
    random = np.random.default_rng(1)
    values = np.append(random.normal(size=70_000) * 10.0 ** random.integers(-300, 5, 70_000), 0)
    write_tsv(tmp_path / "t.tsv.gz", pd.DataFrame({"x": values}))
    lines = gzip.decompress((tmp_path / "t.tsv.gz").read_bytes()).decode().split()
    assert lines[0] == "x"
    assert list(map(float, lines[1:])) == [float(f"{value:.6g}") for value in values]


def test_text_stays_text(tmp_path):
    names = ["=1+1", "@x", "-y", '"quoted', "<b>", "a\tb", None]
    write_tsv(tmp_path / "t.tsv", pd.DataFrame({"gene": names, "ok": True, "n": -1, "p": np.nan}))
    assert read(tmp_path / "t.tsv").gene[:6].tolist() == ["'=1+1", "'@x", "'-y", *names[3:6]]
    assert (tmp_path / "t.tsv").read_text().endswith("\nNA\ttrue\t-1\tNA\n")


def test_batches_line_up_however_the_tables_were_saved(tmp_path):
    study, numbers = Study(tmp_path), rows(range(80_000), a=range(80_000))
    study.write((ONE, part) for part in (numbers[:5], numbers[5:5], numbers[5:]))
    put(study, OTHER, numbers.rename(columns={"a": "b"}))
    both = study.snps([ONE, OTHER])
    assert both.a.tolist() == both.b.tolist() == both.index.tolist() == list(range(80_000))
    assert read(tmp_path / "one.tsv").to_dict("list") == {"a": list(range(80_000))}


@pytest.mark.parametrize(
    ("declared", "content", "cause"),
    [
        (ONE, rows([1], aa=1), r"columns: \['a', 'aa'\]"),
        (ONE, rows([1], a=1, b=1), r"columns: \['b'\]"),
        (ONE, pd.DataFrame({"a": [1]}), r"columns: \['site'\]"),
        (ONE, rows([1], a=1.5), "a is float64, where it must be whole"),
        (ONE, rows([2, 1], a=1), "repeated or out of order"),
        (NAMED, pd.DataFrame({"name": ["x", "x"]}), "repeated"),
    ],
)
def test_what_differs_from_its_declaration_is_not_written(tmp_path, declared, content, cause):
    with pytest.raises(Mismatch, match=cause):
        put(Study(tmp_path), declared, content)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_a_wrong_length_key_or_name_raises_on_reading(tmp_path):
    study = Study(tmp_path)
    put(study, ONE, rows(range(100), a=0))
    for sites, cause in ((range(99), "differ in length"), (range(1, 101), "differ in .*site")):
        put(study, OTHER, rows(sites, b=0))
        with pytest.raises(Mismatch, match=cause):
            study.snps([ONE, OTHER])
    for read_misspelled in (lambda: study.load(ONE, ["aa"]), lambda: study.snps([ONE], ["aa"])):
        with pytest.raises(Mismatch, match="aa"):
            read_misspelled()
    with pytest.raises(Mismatch):
        joined(["k"], pd.DataFrame({"k": [1, 2]}), pd.DataFrame({"k": [1, 3]}))
    with pytest.raises(Mismatch, match="1 of 2 keys"):
        rows_of(pd.Index([1, 2]), pd.Series([2, 3]))


def test_a_job_reads_only_its_rules_inputs(tmp_path):
    put(Study(tmp_path), ONE, rows([1], a=0))
    put(Study(tmp_path), OTHER, rows([1], b=0))
    job = Study(tmp_path, [tmp_path / ONE.work])
    assert (ONE in job, OTHER in job) == (True, False)
    with pytest.raises(Mismatch, match="not an input of this rule"):
        job.load(OTHER)


def test_every_output_is_declared_once_with_its_meanings():
    import pairgwas.report.outputs  # noqa: F401 (it brings in all the others)
    from pairgwas.association.known.outputs import POOLED_SCORES
    from pairgwas.association.pooling import outputs as pooling

    # A pool has a folder of its own.
    of_pool = [pooling.POOLED_SNPS, pooling.POOLED_GENES, pooling.POOLED_SIGNALS]
    of_pool += [pooling.POOLED_RARE_GENES, pooling.POOLED_CREDIBLE_SETS, POOLED_SCORES]
    paths = [path for output in DECLARED if output not in of_pool for path in output.paths]
    assert len(set(paths)) == len(paths) > 70
    tables = [output for output in DECLARED if isinstance(output, Table)]
    assert all(column.meaning for declared in tables for column in declared.columns.values())


def test_a_failed_write_leaves_nothing_new(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(OSError, match=r"full\n.*table"), atomically(tmp_path / "table") as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_long_column_of_numbers_has_the_text_of_short_ones():
    random, powers = np.random.default_rng(1), 10.0 ** np.arange(-25, 12)
    odd = [0, -0.0, np.nan, np.inf, -np.inf, *powers, *(0.9999999 * powers), *range(200)]
    values = np.r_[odd, random.normal(size=20_000) * 10 ** random.uniform(-20, 8, 20_000)]
    short = [text for part in np.array_split(values, 9) for text in as_text(part).to_pylist()]
    assert as_text(values).to_pylist() == short
    assert [float(text) for text in short[5:]] == pytest.approx(values[5:], rel=6e-6, abs=0)
