"""Folders of allele counts, from their files to the store."""

import gzip
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pairgwas.association.outputs import HAPLOTYPE_TESTS
from pairgwas.core.config.discovery import study_files, vcfs_beside_counts
from pairgwas.core.errors import InputError
from pairgwas.io.readers.counts.formats import identify
from pairgwas.io.readers.counts.rows import read_counts
from pairgwas.io.store.call_status import CallStatus
from pairgwas.io.store.fields import BAF, DEPTHS
from support.genotypes import allelic_data, contents, excluded, inspected, vcf_text, write
from support.stages import study_from
from support.studies import simulate
from trials import pipeline

GATK = "CONTIG POSITION REF_COUNT ALT_COUNT REF_NUCLEOTIDE ALT_NUCLEOTIDE"
COUNTER = "#CHR POS Count_A Count_C Count_G Count_T Good_depth"
FACETS = "Chromosome,Position,Ref,Alt,File1R,File1A,File1E,File1D,File2R,File2A,File2E,File2D"


def text(*lines):
    return "".join(line.replace(" ", "\t") + "\n" for line in lines)


def store_of(tmp_path, files, vcf=None):
    """Ten patients, of whom the first has `files`. The others have one site, far from those."""
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    for i in range(1, 10):
        write(folder / f"counts/P{i}.csv", text(FACETS, "22,5,A,C,9,9,0,0,9,9,0,0"))
    for name, content in files.items():
        write(folder / "counts" / name, content)
    pairs = ["patient normal tumor", "P N T", *(f"P{i} N{i} T{i}" for i in range(1, 10))]
    genotypes = {"counts": str(folder / "counts")}
    if vcf:
        genotypes["vcf"] = write(folder / "normals.vcf", vcf)
    return study_from(folder, genotypes, write(folder / "pairs.tsv", text(*pairs))).store


def first_pair(store):
    """By position on chromosome 1: the alleles, then each tissue's call and reads."""
    calls, reads = contents(store).loc[1, ["N", "T"]], allelic_data(store, DEPTHS, 1, "NT")
    rows = zip(calls.index, calls.to_numpy().tolist(), reads, strict=True)
    return {pos: (a + b, *called, *seen) for (pos, a, b), called, seen in rows}


EXPECTED = {
    10: ("AG", 1, 2, [20, 18], [2, 50]),
    20: ("CT", 0, 1, [30, 0], [40, 10]),
    30: ("AC", 1, 3, [9, 9], [0, 0]),
}
GATK_N = text("@HD VN:1.6", GATK, "1 10 18 20 G A", "1 20 30 1 C G", "1 30 9 9 A C")
GATK_T = text(GATK, "1 10 50 2 G A", "1 20 40 10 C T", "1 30 0 0 A N")
COUNTER_N = ["chr1 10 20 0 18 0 38", "chr1 20 0 30 1 0 31", "chr1 30 9 9 0 0 18"]
COUNTER_T = text(COUNTER, "chr1 10 2 0 50 0 52", "chr1 20 0 40 0 10 50")
PILEUP = [
    "1,1e+01,G,A,18,20,0,0,50,2,0,0",
    "1,20,C,T,30,0,1,0,40,10,0,0",
    "1,30,A,C,9,9,0,0,0,0,0,0",
]
SEQZ = text(
    "chromosome position base.ref depth.normal depth.tumor depth.ratio Af Bf zygosity.normal",
    "1 10 G 38 52 1.37 0.96 0.04 het",
)
SAME = {
    "GATK": {"N.allelicCounts.tsv": GATK_N, "T.allelicCounts.tsv": GATK_T},
    "nested, gzipped, CRLF, beside other files": {
        "a/N.tsv.gz": gzip.compress(GATK_N.encode()),
        "b/T.allelic_counts.txt": "\ufeff" + GATK_T.replace("\n", "\r\n"),
        "README.txt": "Counted in May\n",
        "T_mutantBAF.txt": text(" Chr Position T", "SNP1 1 30 0.5"),
    },
    "alleleCounter, split and joined": {
        "N_alleleFrequencies_chr1.txt": text(COUNTER, *COUNTER_N[:2], COUNTER, COUNTER_N[2]),
        "N_alleleFrequencies_chrX.txt": text(COUNTER, "chrX 5 9 9 0 0 18"),
        "T_alleleFrequencies_chr1.txt": COUNTER_T,
    },
    "ascatNgs": {
        "N.count": text(COUNTER, *COUNTER_N),
        "T.count.gz": gzip.compress(COUNTER_T.encode()),
        "N.is_male.txt": text(COUNTER, "chrY 5 0 0 0 0 0"),
    },
    "two counters": {"N.allelicCounts.tsv": GATK_N, "T.txt": COUNTER_T},
    "FACETS, quoted and unsorted": {
        "P.snp_pileup.gz": gzip.compress(
            text('"' + FACETS.replace(",", '","') + '"', *PILEUP[::-1]).encode()
        )
    },
    "FACETS with a third sample, and a site for each ALT": {
        "P.csv": text(
            FACETS + ",File3R,File3A,File3E,File3D",
            *(row + ",7,7,0,0" for row in [*PILEUP, "1,20,C,G,30,1,0,0,40,0,10,0"]),
        )
    },
}


@pytest.mark.parametrize("form", SAME)
def test_each_format_gives_the_same_reads_and_calls(tmp_path, form):
    assert first_pair(store_of(tmp_path, SAME[form])) == EXPECTED


OTHER_FILES = {
    "T.denoisedCR.tsv": text("@HD VN:1.6", "CONTIG START END LOG2_COPY_RATIO", "1 1 1000 0.02"),
    "T.counts.tsv": text("@HD VN:1.6", "CONTIG START END COUNT", "1 1 1000 52"),
    "T.hets.tsv": GATK_T,
    "T.hets.normal.tsv": GATK_N,
    "T.hs_metrics.txt": "## htsjdk.samtools.metrics.StringHeader\n" + text("BAIT_SET SIZE", "k 3"),
    "T.fastq.gz": gzip.compress(text("@r1", "ACGT", "+", "IIII").encode()),
    "T.pileup.gz": gzip.compress(text("1 10 G 3 .,A III").encode()),
    "T_beagle5_input.txt": vcf_text(["SAMP001"], ["1 10 . G A . GT 0/1"]),
    "T.seqz": SEQZ,
    "other_build.txt": text("@SQ SN:chr1 LN:248956422", "chr1 1 1000 + target"),
    "errors.txt": "",
}


@pytest.mark.parametrize("name", OTHER_FILES)
def test_what_pipelines_leave_beside_the_counts_is_listed_and_passed_over(tmp_path, capsys, name):
    store = store_of(tmp_path, SAME["GATK"] | {name: OTHER_FILES[name]})
    assert first_pair(store) == EXPECTED
    assert len(store.samples) == 20
    assert re.search(f"passed over: .*{name}", capsys.readouterr().out)


def test_only_the_vcf_that_the_config_names_is_read_whatever_it_is_called(tmp_path):
    for name in ("named.txt", "stray.txt"):
        write(tmp_path / name, vcf_text([name], ["1 10 . G A . GT 0/1"]))
    write(tmp_path / "T.tsv", GATK_T)
    genotypes = {"counts": str(tmp_path), "vcf": f"{tmp_path}/./named.txt"}
    files = study_files({"genotypes": genotypes})["genotypes"]
    samples = inspected("counts", files, vcfs=vcfs_beside_counts(genotypes))
    assert samples == ["named.txt", "T"]


@pytest.mark.parametrize("key", ["counts", "vcf"])
def test_a_sequenza_file_is_refused_as_one(tmp_path, key):
    path = write(tmp_path / "counts/P.seqz.gz", gzip.compress(SEQZ.encode()))
    with pytest.raises(InputError, match=r"P.seqz.gz.*Sequenza's seqz table.*Give the counts"):
        inspected(key, [path])


@pytest.mark.parametrize(("form", "name"), [("GATK", "1:10:G:A"), ("ascatNgs", "1:10")])
def test_a_site_is_named_by_its_alleles_only_if_ref_is_known(tmp_path, form, name):
    assert store_of(tmp_path, SAME[form]).sites(1).snp.iloc[0] == name


@pytest.mark.parametrize("form", [form for form in SAME if "FACETS" in form])
def test_further_regions_of_a_tumor_are_not_passed_over_in_silence(tmp_path, capsys, form):
    store_of(tmp_path, SAME[form])
    assert ("one tumor for a patient" in capsys.readouterr().out) == ("third sample" in form)


def test_a_pileup_without_alleles_has_ref_and_alt(tmp_path):
    rows = ["1,10,N,N,18,20,0,0,50,2,0,0", "1,15,.,.,30,0,0,0,40,0,0,0"]
    store = store_of(tmp_path, {"P.csv": text(FACETS, *rows)})
    assert first_pair(store) == {10: ("ALTREF", 1, 2, [20, 18], [2, 50])}
    assert store.sites(1).ref_allele.tolist() == ["REF"]
    assert store.sites(1).snp.tolist() == ["1:10"]
    assert list(excluded(store).values()) == ["not a SNV of two alleles"]


def test_every_site_and_masked_call_is_accounted_for(tmp_path):
    normal = ["1 10 20 0 18 0 38", "1 20 3 3 0 0 6", "1 30 0 0 0 30 30", "Y 7 9 0 0 0 9"]
    store = store_of(
        tmp_path, {"N.txt": text(COUNTER, *normal), "T.txt": text(COUNTER, "1 10 2 0 50 0 52")}
    )
    assert excluded(store) == {"1:30": "not a SNV of two alleles", "Y:7": "not on an autosome"}
    assert store.status_counts[CallStatus.FEW_READS] == 1
    assert sum(store.status_counts.values()) == 3 * 20


@pytest.mark.parametrize("alleles", ["G,A", "N,N"])
def test_a_vcf_beside_the_counts_gives_the_sites_and_the_normals_calls(tmp_path, alleles):
    rows = [f"1,10,{alleles},38,0,0,0,50,2,0,0", "1,25,A,C,9,9,0,0,9,9,0,0"]
    vcf = vcf_text("N", ["1 10 rs1 G A . GT 0|1", "1 40 rs2 A C . GT:AD 0/1:7,8"])
    store = store_of(tmp_path, {"P.csv": text(FACETS, *rows)}, vcf)
    expected = {10: ("AG", 1, 2, [0, 38], [2, 50]), 40: ("AC", 1, 3, [7, 8], [0, 0])}
    assert first_pair(store) == expected
    assert store.phase(1, np.arange(2), store.columns("NT")).tolist() == [[2, 0], [0, 0]]
    assert store.sites(1).snp.tolist() == ["rs1", "rs2"]
    assert excluded(store)["1:25:A:C"] == "counted, but not in the VCF"


def test_a_vcf_beside_the_counts_keeps_its_phase_sets_and_its_excluded_records(tmp_path):
    records = ["1 10 . G A . GT:PS 0|1:10", "2 5 . A C . GT:PS 0/0:.", "2 7 . A C . GT:PS 1|0:7"]
    vcf = vcf_text("N", [*records, "2 9 indel A CC . GT 0/1"])
    store = store_of(tmp_path, {"T.tsv": GATK_T}, vcf)
    sets = [
        store.phase_sets(chrom, np.arange(n), store.columns("NT")).tolist()
        for chrom, n in store.n_sites.items()
    ]
    assert sets == [[[10, 0]], [[0, 0], [7, 0]]]
    assert excluded(store)["indel"] == "not a SNV of two alleles"


def test_a_vcf_beside_the_counts_keeps_its_baf(tmp_path):
    vcf = vcf_text("N", ["1 10 . G A . GT:BAF 0/1:0.4"])
    store = store_of(tmp_path, {"T.tsv": GATK_T}, vcf)
    assert allelic_data(store, BAF, 1, "NT") == [[[4000, 6000], [0, 0]]]


@pytest.mark.parametrize(("counted", "unread"), [("T", {"NV": 1}), ("NT", {})])
def test_a_vcfs_unread_depths_matter_only_if_a_sample_has_no_counts(tmp_path, counted, unread):
    vcf = vcf_text("N", ["1 10 . G A . GT:NV 0/1:20"])
    files = {f"{sample}.tsv": GATK_T for sample in counted}
    assert store_of(tmp_path, files, vcf).unread_allelic_data == unread


HETS = [f"1 {pos} 20 20 A C" for pos in range(1, 50)]
REFUSED = {
    "line 4: truncated": GATK_T[:-1],
    "line 3: damaged; a row has 6 columns": GATK_T.replace("40\t10", "40"),
    "line 3: damaged; a row": GATK_T.replace("40", "4O"),
    "line 2: damaged; a row": GATK_T.replace("50", "-50"),
    "line 4: damaged; a row": GATK_T.replace("\t0\t0", "\t\t0"),
    "line 3: damaged; ALT_NUCLEOTIDE is not a base": GATK_T.replace("C\tT", "C\t7"),
    "line 3: damaged; the four counts do not add up": COUNTER_T.replace("40", "41"),
    "line 1: damaged. The columns of GATK": GATK_T.replace("REF_COUNT", "REFCOUNT"),
    "line 1: truncated; no row": text(GATK),
    "empty or truncated": text("@HD VN:1.6"),
    "no header that pairgwas knows": GATK_T.partition("\n")[2],
    "truncated or damaged": gzip.compress(GATK_T.encode())[:-9],
    "1:10 and many other sites are listed twice": GATK_T + text("1 10 7 7 G A"),
    "REF at 1:10 is T, and that of other files is not": GATK_T.replace("G\tA", "T\tA"),
    "on hg38.*build: hg19": text("@SQ SN:chr1 LN:248956422") + GATK_T,
    "past the end of chromosome 1": GATK_T.replace("\t30\t", "\t300000000\t"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_files_are_refused_by_name(tmp_path, cause):
    with pytest.raises(InputError, match=rf"T\.allelicCounts\.tsv.*{cause}"):
        store_of(tmp_path, {"N.tsv": GATK_N, "T.allelicCounts.tsv": REFUSED[cause]})


def test_files_that_do_not_fit_together_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"a/T.tsv and .*b/T.tsv both count the sample T"):
        store_of(tmp_path, {"N.tsv": GATK_N, "a/T.tsv": GATK_T, "b/T.tsv": GATK_T})
    with pytest.raises(InputError, match="the genotypes lack 1 of its samples: T"):
        store_of(tmp_path, {"N.tsv": GATK_N})
    with pytest.raises(InputError, match="nearly every site is heterozygous"):
        store_of(tmp_path, {f"{name}.tsv": text(GATK, *HETS) for name in "ABCD"})
    with pytest.raises(InputError, match="ModelSegments' table, which has heterozygotes only"):
        inspected("counts", [write(tmp_path / "T.hets.tsv", text(GATK, *HETS))])
    for first, alleles, cause in ((1, "T G", "other alleles"), (900, "A C", "hardly a site")):
        vcf = vcf_text("N", [f"1 {first + i} . {alleles} . GT 0/1" for i in range(200)])
        rows = [f"1 {pos} 20 0 A N" for pos in range(1, 200)]
        with pytest.raises(InputError, match=f"T.tsv: on chromosome 1.*{cause}"):
            store_of(tmp_path, {"T.tsv": text(GATK, *rows)}, vcf)


@pytest.mark.parametrize("whole", [GATK_N, text(COUNTER, *COUNTER_N), text(FACETS, *PILEUP[1:])])
def test_no_cut_and_no_stray_byte_gives_a_wrong_count(tmp_path, whole):
    def counted(content):
        file = identify(write(tmp_path / "N.counts.tsv", content), "hg19")
        found = read_counts(file, "hg19")
        return set(zip(found.sites, map(bytes, found.reads.swapaxes(0, 1).copy()), strict=True))

    truth, n_refused = counted(whole), 0
    stray = (whole[:i] + byte + whole[i + 1 :] for i in range(len(whole)) for byte in "\0q-")
    for damaged in [*(whole[:i] for i in range(len(whole))), *stray]:
        try:
            assert counted(damaged) <= truth, damaged
        except InputError:
            n_refused += 1
    assert n_refused > 3 * len(whole)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ascat_synthetic_multisample.BAF.txt", "exchange the alleles at random"),
        ("amber_fixture.amber.baf.tsv", "AMBER.*heterozygotes only"),
    ],
)
def test_files_that_cannot_show_a_preference_are_refused(data, tmp_path, name, cause):
    (tmp_path / "counts").mkdir()
    shutil.copy(data / "alleles/formats" / name, tmp_path / "counts")
    with pytest.raises(InputError, match=f"{name}.*{cause}.*cannot show a preference.*GATK"):
        study_from(tmp_path, {"counts": str(tmp_path / "counts")}, write(tmp_path / "p", ""))


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("formats/gatk_fixture.allelicCounts.tsv", ["REF_COUNT", "ALT_COUNT"]),
        ("formats/gatk_purecn_example.allelicCounts.tsv", ["REF_COUNT", "ALT_COUNT"]),
        ("formats/allelecounter.txt", ["Good_depth"]),
        ("formats/facets_three_samples.csv", ["File2R", "File2A"]),
        ("facets_stomach.csv.gz", ["File2R", "File2A"]),
    ],
)
def test_real_files_are_read_whole(data, name, columns):
    path = data / "alleles" / name
    found = read_counts(identify(str(path), None), None)
    rows = pd.read_csv(path, sep="," if "csv" in name else "\t", comment="@", dtype={0: str})
    rows = rows[~rows.iloc[:, 0].str.contains("Y|M")]
    places = [rows.iloc[:, 0], rows.iloc[:, 1]]
    expected = rows[columns].sum(axis=1).groupby(places, sort=False).agg(["first", "size"])
    depths, is_once = found.reads[-1].sum(axis=1), expected["size"].to_numpy() == 1
    assert depths[is_once].tolist() == expected["first"][is_once].tolist()
    assert is_once.all() or (depths[~is_once] == 0).mean() > 0.8


def test_one_cohort_gives_the_same_signals_in_every_format(tmp_path):
    formats = ["vcf", "gatk", "allelecounter", "facets"]
    options = [word for name in formats for word in ("--format", name)]
    simulate(tmp_path / "s", "--assay", "exome", "--pairs", 60, "--snps", 1500, *options)
    tests, reads = {}, {}
    for name in formats:
        key, path = ("vcf", "cohort.vcf.gz") if name == "vcf" else ("counts", name)
        genotypes = {key: str(tmp_path / "s" / path)}
        study = study_from(tmp_path / name, genotypes, tmp_path / "s/pairs.tsv")
        pipeline.select(study, keep="all")
        pipeline.scan(study)
        tests[name], store = study.load(HAPLOTYPE_TESTS), study.store
        depths = allelic_data(store, DEPTHS, 1, sorted(store.samples))
        reads[name] = dict(zip(store.sites(1).index, depths, strict=True))
    for name in formats[1:]:
        assert len(reads[name]) > 0.95 * len(reads["vcf"])
        assert reads[name].items() <= reads["vcf"].items()
        assert tests[name].retention_p.idxmin() == tests["vcf"].retention_p.idxmin()
    assert tests["gatk"].equals(tests["vcf"])
    assert tests["facets"].equals(tests["vcf"])
    # alleleCounter does not name REF, which the fit of each tumor's reference bias must guess.
    ours, theirs = (tests[name].retention_chi_square.dropna() for name in ("allelecounter", "vcf"))
    assert ours.corr(theirs) > 0.99
