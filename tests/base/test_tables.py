import gzip

import numpy as np
import pandas as pd
import pytest

from pairgwas.base import tables
from pairgwas.base.files import atomically
from support.studies import read


def test_numbers_keep_six_digits_at_any_size(tmp_path):
    random = np.random.default_rng(1)
    values = np.append(random.normal(size=70_000) * 10.0 ** random.integers(-300, 5, 70_000), 0)
    tables.write_tsv(tmp_path / "t.tsv.gz", pd.DataFrame({"x": values}))
    lines = gzip.decompress((tmp_path / "t.tsv.gz").read_bytes()).decode().split()
    assert lines[0] == "x"
    assert list(map(float, lines[1:])) == [float(f"{value:.6g}") for value in values]


def test_text_stays_text(tmp_path):
    names = ["=1+1", "@x", "-y", '"quoted', "<b>", "a\tb", None]
    frame = pd.DataFrame({"gene": names, "ok": True, "n": -1, "p": np.nan})
    tables.write_tsv(tmp_path / "t.tsv", frame)
    assert read(tmp_path / "t.tsv").gene[:6].tolist() == ["'=1+1", "'@x", "'-y", *names[3:6]]
    assert (tmp_path / "t.tsv").read_text().endswith("\nNA\ttrue\t-1\tNA\n")


def test_batches_line_up_however_the_tables_were_saved(tmp_path):
    numbers = pd.DataFrame({"a": range(80_000)})
    tables.save(tmp_path / "a", [numbers[:5], numbers[5:5], numbers[5:]])
    tables.save(tmp_path / "b", numbers.rename(columns={"a": "b"}))
    joined = pd.concat(tables.batches([tmp_path / "a", tmp_path / "b"]))
    assert joined.a.tolist() == joined.b.tolist() == joined.index.tolist() == list(range(80_000))


def test_a_failed_write_leaves_nothing_new(tmp_path):
    (tmp_path / "table").write_text("old")
    with pytest.raises(OSError, match="full"), atomically(tmp_path / "table") as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
