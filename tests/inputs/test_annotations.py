"""refFlat, sets of genes, gene lists and genetic maps."""

import gzip

import numpy as np
import pandas as pd
import pytest

from pairgwas.base.errors import InputError
from pairgwas.inputs.gene_lists import read_gene_list
from pairgwas.inputs.genetic_map import GeneticMap
from pairgwas.inputs.refflat import read_refflat
from pairgwas.inputs.set_files import read_bed, read_gmt
from pairgwas.simulate.genes import draw_genes, write_refflat
from support.genotypes import write


@pytest.mark.parametrize(("build", "other"), [("hg19", "hg38"), ("hg38", "hg19")])
def test_real_refflat_is_read_for_its_own_build_only(data, tmp_path, build, other):
    path = data / f"annotation/refFlat.{build}.2019-07.txt.gz"
    table = pd.read_csv(path, sep="\t", header=None)
    assert len(read_refflat(str(path), build)) == table[2].str.fullmatch(r"chr\d+").sum()
    table[table[2] == "chr22"].to_csv(tmp_path / "22.txt", sep="\t", header=False, index=False)
    for own in (path, tmp_path / "22.txt"):
        with pytest.raises(InputError, match=f"is on {build}.*build: {other}"):
            read_refflat(str(own), other)


@pytest.mark.parametrize("seed", range(3))
def test_refflat_comes_back_and_a_cut_one_is_refused(tmp_path, seed):
    genes = draw_genes(3, 1000, 2_000_000, np.random.default_rng(seed))
    write_refflat(tmp_path / "r.txt", genes)
    assert read_refflat(str(tmp_path / "r.txt"), "hg19").equals(genes)
    text = (tmp_path / "r.txt").read_bytes()
    for cut in (text[:-30], gzip.compress(text)[:-20]):
        with pytest.raises(InputError, match=r"r.txt, .*(line \d+|start).*truncated"):
            read_refflat(write(tmp_path / "r.txt", cut), "hg19")


def test_gmt_and_bed(tmp_path):
    gmt = write(tmp_path / "a.gmt", "one, two\tna\tA\tB\tA\t\r\n\nempty\t\n")
    assert read_gmt(gmt) == {"one, two": ["A", "B"], "empty": []}
    bed = write(tmp_path / "a.bed", "track name=x\nchr2\t0\t1e+01\nchrX\t0\t5\n1 4 9 =tad\n")
    assert read_bed(bed, "hg19").to_numpy().tolist() == [["=tad", 1, 5, 9], ["2:1-10", 2, 1, 10]]
    with pytest.raises(InputError, match=r"line 1: the start is '100\.000'"):
        read_bed(write(tmp_path / "a.bed", "chr1\t100.000\t200000\n"), "hg19")
    with pytest.raises(InputError, match="line 1: a GMT line"):
        read_gmt(write(tmp_path / "a.gmt", "name,about,A,B\n"))


@pytest.mark.parametrize(
    "text",
    [
        "TP53\n1-Mar\n\n# note\nGATA3,\n",
        'Gene Symbol,Name,Tier\nTP53,"tumor protein, p53",1\n1-Mar,x,2\nGATA3,y,1\n',
        "GENE_SYMBOL\tNAME\nTP53\tx\n1-Mar\ty\nGATA3\tz\n",
    ],
)
def test_plain_lists_and_the_census(tmp_path, text):
    listed = read_gene_list([write(tmp_path / "list", text)])
    assert listed.to_dict("list") == {"gene": ["TP53", "1-Mar", "GATA3"]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Gene name,Mutated samples,Tested\nA,1,2\n", "no header line has the columns"),
        ("Gene name;Mutated samples;Samples tested\nA;12;1.500\n", "line 2: Samples tested is"),
        ("A,12\nB,9\n", "several columns"),
    ],
)
def test_ambiguous_gene_lists_are_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_gene_list([write(tmp_path / "list", text)])


def test_counts_from_the_real_maf_match_those_published_beside_it(data):
    found = read_gene_list([str(data / "cancer/gdc_BRCA_masked.hg38.maf.gz")]).set_index("gene")
    expected = pd.read_csv(data / "cancer/gdc_BRCA_gene_counts.tsv.gz", sep="\t", index_col="gene")
    assert (
        found.mutated.to_dict()
        == expected.mutated_samples_any.drop("Unknown", errors="ignore").to_dict()
    )
    assert set(found.tested) == set(expected.samples_tested)


@pytest.mark.parametrize(
    "text",
    [
        "pos\tchr\tcM\n1000\t2\t1\n3000\t2\t5\n",
        "chr position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n2 1000 9 1\n2 3000 9 5\n",
        "Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\nchr2\t1000\t9\t1\nchr2\t3000\t9\t5\n",
        "2 . 1 1000\n2 . 5 3000\n",
    ],
)
def test_genetic_maps(tmp_path, text):
    genetic_map = GeneticMap([write(tmp_path / "map", text)], "hg19")
    assert genetic_map.centimorgans(2, np.array([1500, 1_003_000])) == pytest.approx([2, 6])
    with pytest.raises(InputError, match="no genetic map for chromosome 3"):
        genetic_map.centimorgans(3, np.array([5]))
