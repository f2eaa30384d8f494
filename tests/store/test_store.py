import json

import numpy as np
import pytest

from pairgwas.base.errors import InputError
from pairgwas.store import packing
from pairgwas.store.reader import Store
from support.genotypes import build_store, vcf_text, write


@pytest.mark.parametrize("sizes", [(1, 1), (3, 6), (4, 28), (31, 2), (66, 61)])
def test_packed_blocks_join_at_any_offset(sizes):
    codes = np.random.default_rng(1).integers(4, size=(5, sum(sizes)), dtype=np.uint8)
    joined = np.zeros((5, packing.row_bytes(sum(sizes))), np.uint8)
    for start, size in zip((0, sizes[0]), sizes, strict=True):
        packing.place_columns(packing.pack(codes[:, start : start + size]), size, joined, start)
    assert np.array_equal(joined, packing.pack(codes))
    order, flip = np.arange(sum(sizes))[::-1], np.arange(5) % 2 == 0
    expected = np.where(flip[:, None], np.array([2, 1, 0, 3])[codes], codes)[:, order]
    assert np.array_equal(packing.unpack(joined, order, flip), expected)


@pytest.fixture
def folder(tmp_path):
    text = vcf_text("ab", ["1 5 . A C . GT 0/0 0/1"])
    return build_store(tmp_path, vcf=[write(tmp_path / "a.vcf", text)]).folder


def test_an_unknown_format_version_is_refused_by_name(folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    (folder / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(InputError, match=r"format version 99, .*reads version 1"):
        Store(folder)


def test_a_cut_file_of_calls_is_refused(folder):
    (folder / "chr1.calls.bin").write_bytes(b"")
    with pytest.raises(InputError, match=r"chr1.calls.bin: the wrong size"):
        Store(folder)


def test_version_1_keeps_its_bytes(folder):
    assert (folder / "chr1.calls.bin").read_bytes() == b"\x04" + bytes(7)
    assert json.loads((folder / "manifest.json").read_text()) == {
        "format_version": 1,
        "samples": ["a", "b"],
        "snp_counts": {"1": 1},
    }
