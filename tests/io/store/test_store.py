import json

import bed_reader
import numpy as np
import pandas as pd
import pytest

from pairgwas.core.errors import InputError
from pairgwas.core.genome import X
from pairgwas.io.readers.vcf.reader import convert_vcf
from pairgwas.io.store import packing
from pairgwas.io.store.building.assemble import assemble
from pairgwas.io.store.chunks import read_chunks, write_chunks
from pairgwas.io.store.fields import DEPTHS
from pairgwas.io.store.reader import Store
from support.genotypes import build_store, vcf_text, write


@pytest.mark.parametrize("sizes", [(1, 1), (3, 6), (4, 28), (31, 2), (32, 64), (66, 61)])
def test_packed_blocks_join_at_any_offset(sizes):
    codes = np.random.default_rng(1).integers(4, size=(5, sum(sizes)), dtype=np.uint8)
    joined = np.zeros((5, packing.row_bytes(sum(sizes))), np.uint8)
    becomes = np.array([[0, 1, 2, 3], [2, 1, 0, 3], [3, 3, 3, 3], [0, 3, 3, 3], [1, 0, 3, 2]])
    for start, size in zip((0, sizes[0]), sizes, strict=True):
        block = packing.pack(codes[:, start : start + size])
        packing.place_columns(
            block, size, packing.recoding(*becomes.T), joined, np.arange(5), start
        )
    codes = np.take_along_axis(becomes, codes, axis=1)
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
    with pytest.raises(InputError, match=r"format version 99, .*reads 2 and 3"):
        Store(folder)


def test_a_cut_file_of_calls_is_refused(folder):
    (folder / "chr1.calls.bin").write_bytes(b"")
    with pytest.raises(InputError, match=r"chr1.calls.bin: the wrong size"):
        Store(folder)


def test_version_3_keeps_its_bytes(folder):
    assert (folder / "chr1.calls.bin").read_bytes() == b"\x04" + bytes(7)
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest.pop("verdicts")["CALLED"] == 2
    assert manifest == {"format_version": 3, "samples": ["a", "b"], "n_sites": {"1": 1}}


def test_a_site_has_one_key_and_knows_its_ref_where_the_input_does(tmp_path):
    records = ["2 5 . T C . GT 0/0 0/1", "chrX 7 . A G . GT 1/1 0/1"]
    store = build_store(tmp_path, vcf=[write(tmp_path / "a.vcf", vcf_text("ab", records))])
    [site] = store.sites(2).reset_index().itertuples()
    assert (site.site, site.snp, site.ref_allele) == (2 * 2**40 + 5, "2:5:T:C", "T")
    assert store.sites(X).snp.tolist() == ["X:7:A:G"]
    assert store.calls(X, np.arange(1), np.arange(2)).tolist() == [[2, 1]]
    assert store.autosomes == {2: 1}
    exported = write(tmp_path / "b.vcf", vcf_text("ab", records, ["##source=PLINKv1.90"]))
    [site] = build_store(tmp_path, vcf=[exported]).sites(2).itertuples()
    assert site.snp == "2:5"
    assert pd.isna(site.ref_allele)


def test_a_record_without_an_id_is_listed_with_ref_first_or_with_no_alleles(tmp_path):
    sites = [
        "1 1 . T C .",
        "1 2 . TA T .",
        "1 3 . T C q",
        "1 4 . T C .",
        "1 4 . G A .",
        "Y 5 . T C .",
    ]
    records = [f"{site} GT 0/0 0/1" for site in sites]
    store = build_store(tmp_path, vcf=[write(tmp_path / "a.vcf", vcf_text("ab", records))])
    expected = {"1:2:TA:T", "1:3:T:C", "1:4:T:C", "1:4:G:A", "Y:5:T:C"}
    assert set(store.excluded().snp) == expected
    fields = {"chromosome": ["1", "Y"], "bp_position": [1, 5], "sid": [".", "."]}
    fields |= {"allele_1": ["T", "T"], "allele_2": ["C", "C"]}
    bed_reader.to_bed(tmp_path / "g.bed", np.ones((2, 2)), fields)
    store = build_store(tmp_path, plink=tmp_path / "g")
    assert [*store.sites(1).snp, *store.excluded().snp] == ["1:1", "Y:5"]


def test_allelic_data_follows_its_alleles_into_the_store(tmp_path, monkeypatch):
    monkeypatch.setattr("pairgwas.io.store.building.joining._WINDOW_BYTES", 1)
    filesets = []
    for name, alleles, allelic_data in (("a", "A C", [1, 2, 3, 4]), ("b", "C A", [5, 6, 7, 8])):
        text = vcf_text(name, [f"1 {pos} . {alleles} . GT 0/0" for pos in (9, 5)])
        filesets.append(
            convert_vcf(write(tmp_path / f"{name}.vcf", text), None, 0, tmp_path / name)
        )
        write_chunks(filesets[-1].file(DEPTHS), [np.array(allelic_data, np.uint16).data], 1)
    assemble(filesets, tmp_path / "store")
    found = Store(tmp_path / "store").read(DEPTHS, 1, np.arange(2))
    assert found.tolist() == [[[3, 4], [8, 7]], [[1, 2], [6, 5]]]


@pytest.mark.parametrize("rows", [[3, 4, 5], [7, 2, 9], [90, 1, 40]])
def test_rows_are_read_alike_whether_together_or_far_apart(tmp_path, rows):
    depths = np.random.default_rng(1).integers(500, size=(100, 600, 2), dtype=np.uint16)
    depths.tofile(tmp_path / "depths.bin")
    assert np.array_equal(DEPTHS.read(tmp_path / "depths.bin", 600, np.array(rows)), depths[rows])


@pytest.mark.parametrize("n_samples", [1, 600, 70_000])
def test_chunks_give_back_any_rows_in_less_room(tmp_path, n_samples):
    random, path = np.random.default_rng(1), tmp_path / "chr1.depths.arrow"
    depths = random.poisson(15, (max(300_000 // n_samples, 5), n_samples, 2)).astype(np.uint16)
    depths[3, 0] = 65_535, 256
    write_chunks(path, (window.data for window in np.array_split(depths, 3)), n_samples)
    assert path.stat().st_size < 0.3 * depths.nbytes
    for rows in (np.arange(len(depths)), np.array([len(depths) - 1, 3, 3, 0]), np.zeros(0, int)):
        assert np.array_equal(read_chunks(path, n_samples, rows), depths[rows])
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"damaged\. Delete"):
        read_chunks(path, n_samples, np.arange(2))
