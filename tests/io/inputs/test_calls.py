"""What counts as a call and as a site, in VCFs and PLINK files as their tools write them."""

import gzip
import subprocess

import bed_reader
import numpy as np
import pandas as pd
import pytest

from pairgwas.core.errors import InputError
from pairgwas.io.readers.vcf.cells import non_reference
from pairgwas.io.store.call_status import CallStatus
from support.bams import needs_bcftools, write_bams
from support.genotypes import CASES, build_store, contents, excluded, inspected, vcf_text, write


def store_of(tmp_path, *texts, **options):
    paths = [write(tmp_path / f"{i}.vcf", text) for i, text in enumerate(texts)]
    return build_store(tmp_path, vcf=paths, **options)


def masked(store):
    return {status.name: n for status, n in store.status_counts.items() if n and status}


def by_position(store):
    return {site[1]: calls.tolist() for site, calls in contents(store).iterrows()}


@pytest.mark.parametrize(
    ("keys", "cell", "status"),
    [
        ("GT:AD:DP:GQ:PL", "0/0:0,0:0:0:0,0,0", "NO_READS"),
        ("GT:DP:AD:GQ", "0/0:0:0,0:1", "NO_READS"),
        ("GT:AD:DP", "0/0:0,0:.", "NO_READS"),
        ("GT:AD", "0/0:0,.", "NO_READS"),
        ("GT:DP", "0/1:7", "FEW_READS"),
        ("GT:AD", "1/1:3,4", "FEW_READS"),
        ("GT:LAD", "1/1:3,4", "FEW_READS"),
        ("DP:GT", "7.0:0|1", "FEW_READS"),
        ("GT:DP:GQ", "0/0:30:0", "NO_QUALITY"),
        ("GT:GQ", "0/0:0.00", "NO_QUALITY"),
        ("GT:PL", "0/0:0,0,0", "NO_QUALITY"),
        ("GT:PL:GQ", "0/1:0,0,0:30", "NO_QUALITY"),
        ("GT:DP:GQ:PL", "0/0:40:3:0,0,0", "NO_QUALITY"),
        ("GT:AD:GQ:PL", "0/0:40,0:60:0,0,0", "CALLED"),
        ("GT:PL:DP", "0/0:0,0,0:40", "CALLED"),
        ("GT:PL", "0/0:0", "CALLED"),
        ("GT:PL", "0/0:0,.,.", "CALLED"),
        ("GT:RO:AO", "0/1:3:4", "FEW_READS"),
        ("GT:RD:AD", "0/0:30:0", "CALLED"),
        ("GT:FT", "0/0:LowGQ", "FAILED_FT"),
        ("GT:FT", "0/0:PASSED_OVER", "FAILED_FT"),
        ("GT:DP", "./.:30", "NO_CALL"),
        ("GT", "./1", "NOT_DIPLOID"),
        ("GT:DP", "0/0:8", "CALLED"),
        ("GT:AD", "0/0:4,4", "CALLED"),
        ("GT:AD:DP", "0/0:1,1:20", "CALLED"),
        ("GT:DP:GQ:FT", "0/0:.:.:.", "CALLED"),
        ("GT:DP:GQ", "0/0", "CALLED"),
        ("GT:GQ:FT", "0/0:1:PASS", "CALLED"),
        ("GT:GQ", "0/0:0.05", "CALLED"),
        ("GT:PL", "0/0:0,0,9", "CALLED"),
    ],
)
def test_one_rule_for_what_is_a_call(tmp_path, keys, cell, status):
    records = [f"1 5 . A C . {keys} {cell} {cell}", "1 6 . A C . GT 0/1 0/1"]
    store = store_of(tmp_path, vcf_text("ab", records))
    assert by_position(store) == {5: [0, 0] if status == "CALLED" else [3, 3], 6: [1, 1]}
    assert masked(store) == ({} if status == "CALLED" else {status: 2})


@needs_bcftools
def test_the_consensus_caller_of_bcftools_loses_only_calls_without_reads(tmp_path):
    """A sample that is called alone has no ALT where it is 0/0, and so the single PL 0."""
    sites = pd.DataFrame({"chrom": 21, "pos": [100, 200], "ref": ["A", "C"], "alt": ["G", "T"]})
    reads = np.array([[[30, 0], [15, 15], [0, 0]], [[0, 30], [30, 0], [30, 0]]])
    write_bams(tmp_path, sites, reads, "abc", "hg19")

    def called(bams):
        pileup = f"bcftools mpileup -f reference.fa -B -t chr21:100,chr21:200 bams/{bams}.bam"
        command = f"{pileup} | bcftools call -c"
        return subprocess.run(
            command, shell=True, cwd=tmp_path, capture_output=True, check=True
        ).stdout

    assert by_position(store_of(tmp_path, called("a"), called("b"))) == {100: [0, 1], 200: [2, 0]}
    assert by_position(store_of(tmp_path, called("*"))) == {100: [0, 1, 3], 200: [2, 0, 0]}


def test_min_depth_can_be_lowered_but_a_call_needs_a_read(tmp_path):
    store = store_of(tmp_path, vcf_text("ab", ["1 5 . A C . GT:DP 0/0:0 0/0:1"]), min_depth=0)
    assert by_position(store) == {5: [3, 0]}
    gatk_and_glnexus = build_store(tmp_path, vcf=[CASES / "single_files/dp0.vcf"])
    assert by_position(gatk_and_glnexus) == {100: [1, 3], 200: [1, 3]}


@pytest.mark.parametrize(
    ("case", "status"),
    [("dp0_homref", CallStatus.NO_READS), ("ft_failed_calls", CallStatus.FAILED_FT)],
)
def test_false_calls_equal_their_twins_without_a_call(tmp_path, case, status):
    store = build_store(tmp_path, vcf=[CASES / case / "cohort.vcf.gz"])
    twin, bad = (contents(store).loc[chrom].to_numpy() for chrom in (4, 5))
    assert np.array_equal(twin, bad)
    assert (
        store.status_counts[status]
        == store.status_counts[CallStatus.NO_CALL]
        == (bad == 3).sum()
        > 50
    )


def test_typed_snps_of_an_imputed_file_are_kept(tmp_path):
    store = build_store(tmp_path, vcf=[CASES / "minimac_filter/imputed.vcf"])
    assert store.sites(1).snp.tolist() == ["imputed", "typed1", "typed2"]


def test_symbolic_alleles_and_excluded_neighbors_cost_no_snp(tmp_path):
    store = build_store(tmp_path, vcf=[CASES / "single_files/star.vcf"])
    assert by_position(store) == {pos: [1, 0] for pos in range(100, 601, 100)}
    assert excluded(store) == {"indel": "not a SNV of two alleles", "mono": "failed FILTER"}


@pytest.mark.parametrize(
    "records",
    [
        ["1 5 s A G,T . GT 0/1 1/1 0/0 0/2"],
        ["1 5 s A T,G . GT 0/2 2/2 0/0 1/2"],
        ["1 5 s A *,G . GT 0/2 2/2 0/0 0/1"],
        ["1 5 s AT A,GT . GT 0/2 2/2 0/0 0/1"],
        ["1 5 t A T . GT 0/0 0/0 0/0 0/1", "1 5 s A G . GT 0/1 1/1 0/0 0/0"],
    ],
)
def test_calls_with_a_rare_third_allele_are_missing(tmp_path, records):
    store = store_of(tmp_path, vcf_text("abcd", records))
    assert contents(store).to_dict("split")["index"] == [(1, 5, "A", "G")]
    assert by_position(store) == {5: [1, 2, 0, 3]}
    assert masked(store) == {"THIRD_ALLELE": 1}


def test_a_common_third_allele_drops_the_site(tmp_path):
    calls = " ".join(["0/1"] * 14 + ["0/2"] * 6)
    records = [f"1 5 three A G,T . GT {calls}", f"1 6 two A G . GT {calls.replace('2', '0')}"]
    store = store_of(tmp_path, vcf_text([f"s{i}" for i in range(20)], records))
    assert excluded(store) == {"three": "multi-allelic"}


def test_files_that_split_the_samples_each_speak_for_their_own(tmp_path):
    lines = {
        "a": ["A G LowQual GT 0/1", "A . . GT 0/0", "A T,G . GT 0/0", "A G,T . GT 0/2", "A G q"],
        "b": ["A G PASS GT 0/1", "A G . GT 0/1", "A T,G . GT 0/2", "A G,T . GT 0/1", "A G q"],
        "c": ["A G PASS GT 1/1", "A . . GT 0/0", "A T,G . GT 0/0", "A G,T . GT 1/1", "A G q"],
    }
    texts = [
        vcf_text(
            name,
            [f"1 {i} s{i} {line}".replace(" q", " q GT 0/0") for i, line in enumerate(rows, 1)],
        )
        for name, rows in lines.items()
    ]
    store = store_of(tmp_path, *texts)
    assert by_position(store) == {1: [3, 1, 2], 2: [0, 1, 0], 3: [0, 1, 0], 4: [3, 1, 2]}
    assert set(contents(store).index.droplevel([0, 1])) == {("A", "G")}
    assert excluded(store) == {"s5": "failed FILTER"}
    assert masked(store) == {"SITE_FAILED": 1, "THIRD_ALLELE": 1}


@pytest.mark.parametrize("key", ["PSL", "PID"])
def test_phase_sets_of_other_spellings_are_kept_apart(tmp_path, key):
    store = store_of(tmp_path, (CASES / "single_files/psl.vcf").read_text().replace("PSL", key))
    first, second = store.phase_sets(1, np.arange(store.n_sites[1]), np.arange(1)).ravel()
    assert 0 != first != second != 0
    assert store.phase(1, np.arange(2), np.arange(1)).ravel().tolist() == [1, 2]


def test_ordinary_files_are_read(tmp_path):
    def read(*paths, **options):
        return by_position(build_store(tmp_path, vcf=[CASES / path for path in paths], **options))

    assert read("split_vep_germline/germline.vcf") == {100: [1, 0]}
    assert read("refseq_contigs/nc.vcf", build="hg38") == {100: [1, 1, 0, 1]}
    assert read("chry_fewer_samples/chr1.vcf", "chry_fewer_samples/chrY.vcf") == {100: [1, 1, 0, 1]}
    exported = ["##source=PLINKv1.90", "##contig=<ID=1,length=6>"]
    assert len(contents(store_of(tmp_path, vcf_text("a", ["1 5 . A C . GT 0/0"], exported)))) == 1


def test_plinks_allele_0_is_taken_from_the_other_fileset(tmp_path):
    prefixes = [CASES / "allele0_two_filesets" / name for name in ("normals", "tumors")]
    copies_of_a = np.vstack([bed_reader.open_bed(f"{stem}.bed").read() for stem in prefixes]).T
    found = contents(build_store(tmp_path, plink=prefixes))
    assert found.index.tolist() == [(1, 100, "A", "G"), (1, 200, "A", "G")]
    assert np.array_equal(found, 2 - copies_of_a)


def inspect(*paths, build="hg19", **options):
    return inspected("vcf", paths, build, **options)


MERGED = gzip.decompress((CASES / "merged_variant_only/merged.vcf.gz").read_bytes()).decode()
UNSIGNED = MERGED.replace("##bcftools_merge", "##other")
WITH_DEPTHS = UNSIGNED.replace("\tGT\t", "\tGT:DP\t").replace("/1", "/1:30")


@pytest.mark.parametrize(
    "text",
    [
        MERGED,
        UNSIGNED,
        MERGED.replace("./.", "0/0").replace("--no-index", "-0"),
        MERGED.replace("./.", "0/0").replace("--no-index", "--missing-to-ref"),
        WITH_DEPTHS.replace("./.", "0/0:."),
    ],
    ids=["merged", "header rewritten", "-0", "--missing-to-ref", "-0 and header rewritten"],
)
def test_merged_variant_only_files_are_refused(tmp_path, text):
    path = write(tmp_path / "m.vcf", text)
    for read in (lambda: inspect(path), lambda: build_store(tmp_path, vcf=[path])):
        with pytest.raises(InputError, match=r"m.vcf.*merged.*Call all samples jointly"):
            read()


@pytest.mark.parametrize("cell", ["GT:AD ./.:30,4", "GT:BAF ./.:0.2"])
def test_calls_that_were_blanked_and_keep_a_signal_are_no_gaps(tmp_path, cell):
    keys, blanked = cell.split()
    records = [f"1 {i + 1} . A C . {keys} 0/1 {blanked if i % 2 else '0/1'}" for i in range(60)]
    assert inspect(write(tmp_path / "a.vcf", vcf_text("NT", records))) == ["N", "T"]


def test_jointly_called_files_may_be_merged(tmp_path):
    joint = gzip.decompress((CASES / "merged_variant_only/joint.vcf.gz").read_bytes()).decode()
    signed = joint.replace("#CHROM", "##bcftools_mergeCommand=merge -o run-0.vcf a b\n#CHROM")
    assert len(inspect(write(tmp_path / "j.vcf", signed))) == 600


@pytest.mark.parametrize(
    ("path", "build", "message"),
    [
        ("t2t_accepted/t2t.vcf", "hg38", "on T2T-CHM13.*lift this file over"),
        ("refseq_contigs/nc.vcf", "hg19", "on hg38.*correct build"),
        ("gvcf_message/combined.g.vcf", "hg19", "is a gVCF.*GenotypeGVCFs"),
        ("sage_somatic/sage.vcf", "hg19", "somatic caller.*joint calling"),
    ],
)
def test_the_first_records_tell_what_a_file_is(path, build, message):
    with pytest.raises(InputError, match=f"{path}.*{message}"):
        inspect(CASES / path, build=build)


@pytest.mark.parametrize(
    ("meta", "record", "message"),
    [
        (
            ["##contig=<ID=1,length=248387328>"],
            "1 5 . A C . GT 0/0 0/1",
            "other than hg19 and hg38",
        ),
        ([], "NC_000001.11 5 . A C . GT 0/0 0/1", "on hg38"),
        ([], "1 5 . A C . GT:AD ./.:9,9 ./.:9,0", "every GT is missing"),
        ([], "1 5 . A C . AD 9,9 9,0", "no record has GT"),
    ],
)
def test_unsigned_files_are_told_by_their_content(tmp_path, meta, record, message):
    with pytest.raises(InputError, match=message):
        inspect(write(tmp_path / "a.vcf", vcf_text("ab", [record], meta)))


def test_numeric_alleles_are_named_as_such():
    files = [str(CASES / f"numeric_alleles_check/g.{end}") for end in ("bed", "bim", "fam")]
    with pytest.raises(InputError, match=r"g.bim: its alleles are coded 1 and 2.*--update-alleles"):
        inspected("plink", files, "hg19")


@pytest.mark.parametrize("n_sites", [3, 1500])
def test_files_that_do_not_fit_are_refused_before_any_is_converted(tmp_path, n_sites):
    positions = np.arange(1, n_sites + 1) * 10
    for name, alleles in (("normals", "AG"), ("tumors", "TC")):
        fields = {"chromosome": ["1"] * n_sites, "bp_position": positions, "iid": [name]}
        fields |= {"allele_1": [alleles[0]] * n_sites, "allele_2": [alleles[1]] * n_sites}
        bed_reader.to_bed(tmp_path / f"{name}.bed", np.ones((1, n_sites)), fields)
    ends = ("bed", "bim", "fam")
    files = [tmp_path / f"{name}.{end}" for name in ("normals", "tumors") for end in ends]
    with pytest.raises(
        InputError, match=r"normals.bed and .*tumors.bed .*opposite strands.*--flip"
    ):
        inspected("plink", files, "hg19")

    def vcf(name, positions):
        text = vcf_text(name, [f"1 {pos} . A C . GT 0/1" for pos in positions])
        return write(tmp_path / f"{name}.vcf", text)

    assert inspect(vcf("a", positions), vcf("b", positions[::-1])) == ["a", "b"]
    with pytest.raises(InputError, match=r"different samples and different sites.*jointly"):
        inspect(vcf("a", positions), vcf("b", np.delete(positions, 1)))


def test_short_read_backed_blocks_are_too_little_phase(tmp_path):
    def file(cell):
        records = [f"1 {i + 1} . A C . GT:PS {cell(i)} 0/1:." for i in range(60)]
        return write(tmp_path / "a.vcf", vcf_text("NT", records))

    assert inspect(file(lambda i: f"0|1:{i // 20}"), needs_phase=True) == ["N", "T"]
    with pytest.raises(InputError, match=r"a.vcf: .*too little is phased"):
        inspect(file(lambda i: f"0|1:{i // 6}" if i % 6 < 2 else "0/1:."), needs_phase=True)


def test_the_search_for_carriers_reads_wanted_columns_and_ends_past_its_limit():
    cells = b"0/1:3,4\t0/0:9,0\t./.\t1|1\t.\t0/.\t0|2:1,0,5\t1/0\r\n"
    everyone = np.ones(8, bool)
    assert non_reference(cells, everyone, 8).tolist() == [0, 3, 6, 7]
    assert non_reference(cells, np.arange(8) % 3 > 0, 8).tolist() == [7]
    assert non_reference(cells, everyone, 1).tolist() == [0, 3]
