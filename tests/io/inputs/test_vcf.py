import gzip
from collections import Counter

import cyvcf2
import numpy as np
import pytest

from pairgwas.core.errors import InputError
from support.genotypes import build_store, contents, excluded, vcf_text, write

RECORDS = [
    "17 100 rs1 A G PASS GT 0/1 1/1",
    "17 200 rs2 T C . GT:DP 0/0:9 0/1:8",
    "2 50 rs3 c a PASS DP:GT 15:1/1 14:0/0",
]
CLEAN = vcf_text("NT", RECORDS)


def store_of(tmp_path, *texts, **options):
    paths = [write(tmp_path / f"{i}.vcf", text) for i, text in enumerate(texts)]
    return build_store(tmp_path, vcf=paths, **options)


def test_calls_count_the_later_allele(tmp_path):
    found = contents(store_of(tmp_path, CLEAN))
    assert found.index.tolist() == [(2, 50, "A", "C"), (17, 100, "A", "G"), (17, 200, "C", "T")]
    assert found.to_numpy().tolist() == [[0, 2], [1, 2], [2, 1]]


SWAPPED = [" ".join([*r[:7], r[8], r[7]]) for r in map(str.split, RECORDS)]
SAME = {
    "tumor first": [vcf_text("TN", SWAPPED)],
    "phased": [CLEAN.replace("0/1", "1|0").replace("1/1", "1|1")],
    "gzip": [gzip.compress(CLEAN.encode())],
    "no IDs": [CLEAN.replace("rs1", ".").replace("rs2", ".")],
    "unsorted": [vcf_text("NT", RECORDS[::-1])],
    "chr prefix": [vcf_text("NT", ["chr" + record for record in RECORDS])],
    "CRLF and a blank line": [CLEAN.replace("\n", "\r\n") + "\r\n"],
    "no last newline": [CLEAN.rstrip()],
    "split by site": [vcf_text("NT", RECORDS[:1]), vcf_text("TN", SWAPPED[1:])],
    "split by sample": [
        vcf_text(name, [record.rsplit(" ", 1)[0] for record in records])
        for name, records in (("T", SWAPPED), ("N", RECORDS[::-1]))
    ],
}


@pytest.mark.parametrize("form", SAME)
def test_other_forms_give_the_same_calls(tmp_path, form):
    assert contents(store_of(tmp_path, *SAME[form])).equals(contents(store_of(tmp_path, CLEAN)))


def test_incomplete_and_odd_ploidy_calls_are_missing(tmp_path):
    calls = ["./.", "./1", "0|.", ".", "1", "0", "0/1/1", "0/1"]
    store = store_of(tmp_path, vcf_text("abcdefgh", ["1 5 . A C . GT " + " ".join(calls)]))
    assert contents(store).iloc[0].tolist() == [3] * 7 + [1]


def test_unusable_sites_are_listed_with_their_reasons(tmp_path):
    sites = {
        "1 2 indel A AT .": "not a SNV of two alleles",
        "1 3 symbolic A <DEL> .": "not a SNV of two alleles",
        "1 4 star A * .": "not a SNV of two alleles",
        "1 5 failed A C LowQual": "failed FILTER",
        "1 6 twin1 A C .": "repeated position",
        "chr1 6 twin2 A G .": "repeated position",
        "Y 7 y A C .": "not on an autosome",
        "24 8 also_y A C .": "not on an autosome",
    }
    store = store_of(tmp_path, vcf_text("NT", [f"{site} GT 0/0 0/1" for site in sites] + RECORDS))
    assert excluded(store) == {site.split()[2]: reason for site, reason in sites.items()}
    assert len(contents(store)) == 3


def test_phase_and_phase_sets_are_stored(tmp_path):
    records = ["1 9 . G A . GT:PS 0|1:77 1|0:.", "1 5 . A G . GT:PS 0|1:5 0/1:5"]
    store = store_of(tmp_path, vcf_text("ab", records))
    both = np.arange(2)
    assert store.phase(1, both, both).tolist() == [[1, 0], [2, 1]]
    assert store.phase_sets(1, both, both[::-1]).tolist() == [[0, 5], [0, 77]]


REFUSED = {
    "line 4: 10 columns, but the header has 11": [CLEAN.replace("\t0/1:8", "")],
    "line 3: the GT of sample T": [CLEAN.replace("\t1/1\n", "\t1/2\n")],
    "line 3: POS": [CLEAN.replace("100", "1e2")],
    "line 5: truncated": [CLEAN[:-3]],
    "truncated or damaged": [gzip.compress(CLEAN.encode())[:-12]],
    "occur twice: N": [vcf_text("NN", RECORDS)],
    "no samples": [vcf_text("", [])],
    "no record has GT": [vcf_text("N", ["1 5 . A C . DP 4"])],
    "no site is an autosomal SNV.*not on an autosome: 1": [vcf_text("N", ["X 5 . A C . GT 0/0"])],
    "different samples and different sites.*jointly": [CLEAN, vcf_text("AB", RECORDS[:2])],
    "share some samples.*jointly": [CLEAN, vcf_text("NB", RECORDS)],
    "on hg38.*build: hg19": [vcf_text("NT", RECORDS, ["##contig=<ID=chr17,length=83257441>"])],
    "on hg38.*GRCh38.*hg19": [vcf_text("NT", RECORDS, ["##reference=file:///x/GRCh38.fa"])],
    "past the end of chromosome 17 in hg19.*fit hg38": [CLEAN.replace("200", "83000000")],
    "BCF": [b"BCF\x02\x02"],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_bad_files_are_refused_by_name(tmp_path, cause):
    with pytest.raises(InputError, match=rf"(?s)\d\.vcf.*{cause}"):
        store_of(tmp_path, *REFUSED[cause])


def test_bgzip_is_read_and_a_cut_between_blocks_is_seen(tmp_path):
    meta = ["##contig=<ID=2>", "##contig=<ID=17>", "##FORMAT=<ID=GT,Number=1,Type=String>"]
    source = cyvcf2.VCF(write(tmp_path / "plain.vcf", vcf_text("NT", RECORDS[:1], meta)))
    writer = cyvcf2.Writer(str(tmp_path / "b.vcf.gz"), source, "wz")
    writer.write_record(next(source))
    writer.close()
    whole = (tmp_path / "b.vcf.gz").read_bytes()
    assert contents(store_of(tmp_path, whole)).to_numpy().tolist() == [[1, 2]]
    with pytest.raises(InputError, match="truncated"):
        store_of(tmp_path, whole[:-28])


@pytest.mark.parametrize("name", ["MuTect2", "Strelka.snv", "VarDict"])
def test_somatic_callers_are_refused(data, tmp_path, name):
    with pytest.raises(InputError, match=r"somatic caller.*germline sites"):
        build_store(tmp_path, vcf=[data / f"formats/somatic_callers/{name}.vcf.gz"])


def plain_call(fields, alleles):
    """Copies of the later of the first two alleles, by the rule in docs/inputs.md."""
    parts = fields.get("GT", ".").replace("|", "/").split("/")
    reads = [int(n) for n in fields.get("AD", ".").split(",") if n != "."]
    depth = int(fields["DP"]) if fields.get("DP", ".") != "." else sum(reads or [99])
    is_poor = depth < 8 or fields.get("GQ") == "0" or fields.get("FT", ".") not in (".", "PASS")
    if is_poor or len(parts) != 2 or not set(parts) <= {"0", "1"}:
        return 3
    return sum(alleles[int(part)] == max(alleles) for part in parts)


def plainly_read(path):
    """The calls at the places that have one usable record with one ALT, and the records' count."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        rows = [line.rstrip("\n").split("\t") for line in file if line.strip() and line[:2] != "##"]
    samples, rows, usable = rows[0][9:], rows[1:], {}
    places = Counter((row[0].removeprefix("chr"), row[1]) for row in rows)
    for row in rows:
        chrom, pos, alleles = row[0].removeprefix("chr"), row[1], (row[3].upper(), row[4].upper())
        is_snv = set(alleles) <= set("ACGT") and len(set(alleles)) == 2 and row[6] in (".", "PASS")
        if is_snv and chrom.isdigit() and int(chrom) <= 22 and places[chrom, pos] == 1:
            cells = (dict(zip(row[8].split(":"), c.split(":"), strict=False)) for c in row[9:])
            calls = [plain_call(fields, alleles) for fields in cells]
            usable[int(chrom), int(pos), *sorted(alleles)] = dict(zip(samples, calls, strict=True))
    return {site: calls for site, calls in usable.items() if site[1] > 0}, len(rows)


def test_real_files_are_read_rightly(data, tmp_path):
    paths = [data / "formats/hcc1187_chr7.vcf.gz", *sorted(data.glob("formats/hts_specs/*.vcf"))]
    n_read = 0
    for path in paths:
        expected, n_records = plainly_read(path)
        try:
            store = build_store(tmp_path, vcf=[path], build=None)
        except InputError as error:
            assert not expected, path
            assert "no site is an autosomal SNV" in str(error) or "no samples" in str(error)
            continue
        found = contents(store).to_dict("index")
        assert {site: found[site] for site in expected} == expected, path
        assert len(found) + len(store.excluded()) + store.n_sites.get(23, 0) == n_records
        n_read += 1
    assert n_read >= 6
