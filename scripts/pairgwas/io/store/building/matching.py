"""Match the sites of files that hold different samples, one file at a time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from pairgwas.core.errors import InputError, name_some
from pairgwas.core.genome import AUTOSOMES
from pairgwas.core.threads import spans
from pairgwas.io.store.building.converted import RECORD, ConvertedFileset
from pairgwas.io.store.sites import NOT_A_BASE, UNKNOWN, Flaw

JOINT_CALLING = (
    "A site that a file lacks cannot be taken for 0/0, and bcftools merge does not mend that. Call"
    " all samples jointly (with GATK GenotypeGVCFs or bcftools call, for example), so that each"
    " has a call at every site, or give their BAM or CRAM files as genotypes.alignments."
)
# A set of alleles has a bit for each. On the other strand, the four bits of the bases are reversed.
_AS_BIT = np.array([1, 2, 4, 8, 16, 32, 0, 0], np.uint8)
_OTHER_STRAND = np.array([int(f"{bases:04b}"[::-1], 2) for bases in range(16)], np.uint8)
_DISPUTED = UNKNOWN + 1
_VOTES_PER_SAMPLE = 1000
_GROUPS_AT_ONCE = 32
# So many samples have nearly every common variant among them.
_MANY_SAMPLES = 10
_LEAST_WITHOUT_CARRIERS, _LEAST_SHARED, _LONGEST_GAP, _FEW_SITES = 0.05, 0.25, 0.2, 20

# The filesets that hold the same samples, at different sites.
Group = list[ConvertedFileset]


def group_by_samples(
    filesets: Sequence[ConvertedFileset],
) -> tuple[list[Group], list[ConvertedFileset]]:
    """The groups, and apart from them the filesets whose samples have no autosomal record."""
    by_samples: dict[frozenset[str], Group] = {}
    for fileset in filesets:
        by_samples.setdefault(frozenset(fileset.samples), []).append(fileset)
    groups: list[Group] = []
    passed_over: list[ConvertedFileset] = []
    for group in by_samples.values():
        if any(fileset.chromosomes.intersection(AUTOSOMES) for fileset in group):
            groups.append(group)
        else:
            passed_over += group
    times = Counter(sample for group in groups for sample in group[0].samples)
    if shared := {sample for sample, count in times.items() if count > 1}:
        sources = [group[0].source for group in groups if shared.intersection(group[0].samples)]
        raise InputError(
            f"{name_some(sources)}: these files share some samples ({name_some(sorted(shared))})"
            f" but not all. {JOINT_CALLING}"
        )
    return groups, passed_over


def list_records(group: Group, chrom: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A group's records on one chromosome, the number of each one's fileset, and which ones lead.

    One record leads at each position: the one without a flaw, if there is such.
    """
    parts = [fileset.records(chrom) for fileset in group]
    records, filesets = np.concatenate(parts), np.repeat(range(len(parts)), list(map(len, parts)))
    order = np.lexsort((records["flaw"], records["pos"]))
    records, filesets = records.take(order), filesets[order]
    leads = np.diff(records["pos"], prepend=-1 << 62) != 0
    usable = records["flaw"] == Flaw.NONE
    repeated = usable & np.isin(records["pos"], records["pos"][usable & ~leads])
    records["flaw"][repeated] = Flaw.REPEATED
    return records, filesets, leads


def _leads(group: Group, chrom: int, up_to: int) -> np.ndarray:
    records, _, leads = list_records(group, chrom)
    return records.compress(leads & (records["pos"] <= up_to))


def _different_sites(
    lacking: ConvertedFileset, other: ConvertedFileset, place: str, remedy: str = JOINT_CALLING
) -> InputError:
    if lacking.kind == "birdseed":
        return InputError(
            f"{lacking.source}: lacks probes that {other.source} has (first at {place}). Is it"
            " truncated?"
        )
    if lacking.kind == "plink":
        remedy = "Keep the SNPs that both have (plink --extract)."
    return InputError(
        f"{lacking.source} and {other.source} have different samples and different sites (first at"
        f" {place}). {remedy}"
    )


def _why_not_lacking(fileset: ConvertedFileset, leads: np.ndarray, others: np.ndarray) -> str:
    """Why a VCF cannot simply have no calls at the positions of `others` that it lacks, if so."""
    is_shared, usable = np.isin(others, leads["pos"]), leads[leads["flaw"] == Flaw.NONE]
    has_only_variants = usable["second_is_guess"].sum() <= _LEAST_WITHOUT_CARRIERS * len(usable)
    if fileset.kind != "vcf" or (has_only_variants and len(fileset.samples) < _MANY_SAMPLES):
        return JOINT_CALLING
    if is_shared.sum() < _LEAST_SHARED * (min(len(others), len(leads)) - _FEW_SITES):
        return "They have hardly a site in common. Are they on one build?"
    ends = np.flatnonzero(np.r_[True, is_shared, True])
    if np.diff(ends).max() > max(_FEW_SITES, _LONGEST_GAP * len(others)):
        longest = np.diff(ends).argmax()
        first, last = others[ends[longest]], others[ends[longest + 1] - 2]
        return (
            f"The first has no site from {first:,} to {last:,} of that chromosome. Is it truncated,"
            " or is one of its files missing? If not, cut the second to the same regions."
        )
    return ""


def require_like_sites(groups: Sequence[Group], chrom: int, up_to: int = 1 << 62) -> None:
    """Stop unless the groups have the same positions, or are VCFs that only differ somewhat."""
    if len(groups) == 1:
        return
    first = groups[0][0], _leads(groups[0], chrom, up_to)
    for group in groups[1:]:
        both = first, (group[0], _leads(group, chrom, up_to))
        if np.array_equal(first[1]["pos"], both[1][1]["pos"]):
            continue
        for (fileset, leads), (other, its_leads) in (both[::-1], both):
            lacked = np.setdiff1d(its_leads["pos"], leads["pos"], assume_unique=True)
            if len(lacked) and (remedy := _why_not_lacking(fileset, leads, its_leads["pos"])):
                raise _different_sites(fileset, other, f"{chrom}:{lacked[0]}", remedy)


def _different_alleles(
    one: ConvertedFileset, other: ConvertedFileset, place: str, on_other_strand: bool
) -> InputError:
    cause = "have different alleles"
    remedy = "Check that they are on one build and one strand, or remove such sites."
    if on_other_strand:
        cause = "give their alleles on opposite strands"
        remedy = "Put both on the forward strand (plink --flip, or bcftools +fixref)."
    return InputError(f"{one.source} and {other.source} {cause} (first at {place}). {remedy}")


def _all_positions(groups: Sequence[Group], chrom: int, up_to: int) -> np.ndarray:
    found = np.zeros(0, np.int64)
    for some in spans(len(groups), _GROUPS_AT_ONCE):
        parts = [found, *(_leads(group, chrom, up_to)["pos"] for group in groups[some])]
        found = np.sort(np.concatenate(parts), kind="stable")
        found = found[np.diff(found, prepend=-1 << 62) != 0]
    return found


def agree_on_sites(
    groups: Sequence[Group], chrom: int, up_to: int = 1 << 62
) -> tuple[np.ndarray, np.ndarray]:
    """A record for each position of any group, up to `up_to`, and the group that names it.

    Where it has no flaw, its alleles are in the alphabet's order. Stop unless the groups' alleles
    fit. A file may know one allele only. Files with one REF may name several ALTs, of which the
    commonest counts.
    """
    positions = _all_positions(groups, chrom, up_to)
    n = len(positions)
    agreed, namers, carriers = np.zeros(n, RECORD), np.full(n, -1), np.zeros(n, np.int32)
    votes = np.zeros((n, NOT_A_BASE + 1), np.int64)
    named, refs = np.zeros(n, np.uint8), np.full(n, UNKNOWN)
    for number, group in enumerate(groups):
        leads, fileset = _leads(group, chrom, up_to), group[0]
        at, usable = positions.searchsorted(leads["pos"]), leads["flaw"] == Flaw.NONE
        is_first = (namers[at] < 0) | (usable & (agreed["flaw"][at] != Flaw.NONE))
        agreed.put(at[is_first], leads.compress(is_first))
        namers[at[is_first]] = number
        at, leads = at[usable], leads.compress(usable)
        ref = refs[at]
        with_this = np.where((ref == UNKNOWN) | (ref == leads["ref"]), leads["ref"], _DISPUTED)
        refs[at] = np.where(leads["ref"] != UNKNOWN, with_this, ref)
        bases = _AS_BIT[leads["first"]] | _AS_BIT[leads["second"]]
        if (misfits := (np.bitwise_count(named[at] | bases) > 2) & (refs[at] >= UNKNOWN)).any():
            fit_when_flipped = np.bitwise_count(named[at] | _OTHER_STRAND[bases])[misfits] <= 2
            place = f"{chrom}:{leads['pos'][misfits][0]}"
            raise _different_alleles(groups[0][0], fileset, place, fit_when_flipped.mean() > 0.5)
        named[at] |= bases
        carriers[at] += leads["carriers"]
        weight = _VOTES_PER_SAMPLE * len(fileset.samples)
        votes[at, leads["first"]] += weight
        votes[at, leads["second"]] += np.where(leads["second_is_guess"], 1, weight)
    flaw, agreed["carriers"] = agreed["flaw"], carriers
    flaw[(flaw == Flaw.NONE) & (np.bitwise_count(named) < 2)] = Flaw.NOT_A_SNV
    stored = flaw == Flaw.NONE
    top_two = np.argsort(-votes[stored, :UNKNOWN], axis=1, kind="stable")[:, :2]
    agreed["first"][stored], agreed["second"][stored] = top_two.min(axis=1), top_two.max(axis=1)
    agreed["ref"][stored] = np.minimum(refs[stored], UNKNOWN)
    return agreed, namers
