"""The one rule for what is a call in a VCF, applied to the bytes of its samples' columns.

The calls are parsed here because the usual readers pass over what must stop a study: they read a
short row as missing calls, or cannot say which line is damaged.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.io.store.call_status import CallStatus, empty_status_counts
from pairgwas.io.store.fields import MOST_READS, WHOLE_BAF
from pairgwas.io.store.packing import FIRST_HAS_A, MISSING

_TAB, _NEWLINE, _COMMA, _DOT, _SLASH, _ZERO, _NINE, _COLON, _BAR, _LOWER_E = b"\t\n,./09:|e"
_MINUS = ord("-")
_PASS = np.frombuffer(b"PASS", np.uint8)

_OTHER, GT, _PHASE_SET, _DP, _GQ, _PL, _FT, _BAF, _AD = range(9)
# These matter only where AD lacks a count for each allele. _UNREAD is only noticed, for a message.
_REF_READS, _ALT_READS, _LAD, _LAA, _UNREAD = range(9, 14)
_ALLELIC_ROLES = {b"AD": _AD, b"BAF": _BAF, b"LAD": _LAD, b"AO": _ALT_READS}
_ALLELIC_ROLES |= dict.fromkeys((b"RO", b"RD"), _REF_READS) | dict.fromkeys(
    b"ADF ADR DP4 DPR DV NV VD AF VAF FREQ AU CU GU TU B_Allele_Freq".split(), _UNREAD
)
_ROLES = {b"GT": GT, b"DP": _DP, b"GQ": _GQ, b"PL": _PL, b"FT": _FT, b"LAA": _LAA} | _ALLELIC_ROLES
_ROLES |= dict.fromkeys((b"PS", b"PSL", b"PID"), _PHASE_SET)
_MOST_KEYS = 128
_GOOD_GQ = 10  # a call with no reads can get a few from its prior alone
MOST_ALLELES = 63

# What each sample's GTs say, masked or not. Bare calls lack a depth that FORMAT has a key for, and
# an absent one has neither a GT nor allelic data.
HOM_REF, HETEROZYGOUS, ABSENT, BARE_HOM_REF, BARE_HETEROZYGOUS = range(5)


class Parsed(NamedTuple):
    """Per record and sample: copies of the chosen ALT, phase, phase set, and the read depths and
    BAF of REF and that ALT. A call that is masked keeps its read depths and BAF.

    Per record: that ALT's number, how many samples carry it and another ALT, and how many have
    depths or a BAF in a form that cannot be read.
    """

    calls: np.ndarray
    phase: np.ndarray
    sets: np.ndarray
    depths: np.ndarray
    baf: np.ndarray
    alt: np.ndarray
    carriers: np.ndarray
    other_carriers: np.ndarray
    unread: np.ndarray
    status_counts: np.ndarray
    by_sample: np.ndarray

    @classmethod
    def empty(cls, n_records: int, n_samples: int) -> "Parsed":
        calls, phase = np.zeros((2, n_records, n_samples), np.uint8)
        sets = np.zeros(calls.shape, np.int32)
        depths, baf = np.zeros((2, n_records, n_samples, 2), np.uint16)
        per_record = np.zeros((4, n_records), np.int64)
        totals = empty_status_counts(), np.zeros((n_samples, 5), np.int64)
        return cls._make([calls, phase, sets, depths, baf, *per_record, *totals])


@cache
def roles_of(format_field: bytes) -> bytes:
    """What each key of a FORMAT means to us, padded to a fixed width."""
    roles = bytes(_ROLES.get(key, _OTHER) for key in format_field.split(b":"))
    return roles[: _MOST_KEYS - 1].ljust(_MOST_KEYS, b"\0")


@cache
def allelic_keys(format_field: bytes) -> str:
    """The keys of a FORMAT that tell how much of each allele was seen, for a message."""
    return b"/".join(sorted(_ALLELIC_ROLES.keys() & format_field.split(b":"))).decode()


@inlined
def _ends_field(symbol: int) -> bool:
    return symbol == _COLON or symbol <= _NEWLINE


@inlined
def _byte(text: np.ndarray, at: int) -> int:
    """An unsigned index spares numba's check for one that counts from the end."""
    return text[np.uint64(at)]


@inlined
def _digit(text: np.ndarray, at: int) -> int:
    """Above 9 for any other symbol."""
    return int(np.int64(_byte(text, at) ^ _ZERO))


@inlined
def whole_number(text: np.ndarray, at: int) -> tuple[int, int]:
    """The digits from `at` on, or -1 if there are none; and where they end."""
    value = _digit(text, at)
    if value > 9:
        return -1, at
    # Depths have one digit or two by chance, so a branch on that would often be mispredicted.
    second = _digit(text, at + 1)
    is_longer = int(second <= 9)
    value, at = value + is_longer * (9 * value + second), at + 1 + is_longer
    while _digit(text, at) <= 9:
        value, at = min(value * 10 + _digit(text, at), 1 << 30), at + 1
    return value, at


@inlined
def decimal(text: np.ndarray, at: int) -> tuple[float, int]:
    """A decimal number, with 0 for a negative one, or else -1; and where it ends."""
    is_negative = text[at] == _MINUS
    at += is_negative
    value, scale, n_digits, is_fraction = 0.0, 1.0, 0, False
    while _ZERO <= text[at] <= _NINE or (text[at] == _DOT and not is_fraction):
        if text[at] == _DOT:
            is_fraction = True
        else:
            value, n_digits = 10 * value + (text[at] - _ZERO), n_digits + 1
            scale *= 0.1 if is_fraction else 1.0
        at += 1
    if n_digits and text[at] | 0x20 == _LOWER_E and not _ends_field(text[at + 1]):
        shrinks = text[at + 1] == _MINUS
        exponent, at = whole_number(text, at + 1 + (text[at + 1] < _ZERO))
        scale *= 10.0 ** (-exponent if shrinks else exponent)
    return (0.0 if is_negative else value * scale) if n_digits else -1.0, at


@inlined
def _share(text: np.ndarray, at: int) -> tuple[int, int]:
    """A whole field, held within 0 and 1, out of WHOLE_BAF, or else -1; and where it ends."""
    value, at = decimal(text, at)
    if value < 0 or not _ends_field(text[at]):
        return -1, at
    return int(min(1.0, value) * WHOLE_BAF + 0.5), at


@inlined
def _is_zero(text: np.ndarray, at: int) -> bool:
    """Whether a field is 0, 0.00 or a list of such."""
    has_digit = False
    while text[at] == _ZERO or text[at] == _DOT or text[at] == _COMMA:
        has_digit |= text[at] == _ZERO
        at += 1
    return has_digit and (_ends_field(text[at]) or text[at] | 0x20 == _LOWER_E)


@inlined
def _is_flat(text: np.ndarray, at: int) -> bool:
    """Whether a PL gives several genotypes a 0, and none more. With no ALT, it has only one."""
    n_zeros = 0
    while text[at] == _ZERO or text[at] == _DOT or text[at] == _COMMA:
        n_zeros += text[at] == _ZERO
        at += 1
    return n_zeros > 1 and _ends_field(text[at])


@inlined
def _has_number(text: np.ndarray, at: int) -> bool:
    """Whether a field has a digit other than 0."""
    while not (_ends_field(text[at]) or _ZERO < text[at] <= _NINE):
        at += 1
    return not _ends_field(text[at])


@inlined
def _read_list(
    text: np.ndarray, at: int, first: int, listed: np.ndarray, sample: int
) -> tuple[int, int, int]:
    """Put counts in `listed`, from the allele `first` on.

    Returns how many there are, their sum or -1 if all are missing, and where they end.
    """
    total, n = -1, 0
    while n == 0 or text[at] == _COMMA:
        count, at = whole_number(text, at + (n > 0))
        total = total if count < 0 else max(total, 0) + count
        listed[min(first + n, MOST_ALLELES), sample] = max(count, 0)
        at, n = at + (text[at] == _DOT), n + 1
    return n, total, at


@kernel
def _read_apart(
    text: np.ndarray, ref_at: int, alts_at: int, n_alleles: int, listed: np.ndarray, sample: int
) -> tuple[int, int]:
    """From freebayes's RO and AO, or VarScan's RD and AD: the alleles listed, and their reads."""
    n_ref, of_ref, _ = _read_list(text, ref_at, 0, listed, sample)
    n_alts, of_alts, _ = _read_list(text, alts_at, 1, listed, sample)
    if n_ref == 1 and of_ref >= 0 and n_alts == n_alleles - 1:
        return n_alleles, of_ref + max(of_alts, 0)
    return 0, -1


@kernel
def _read_local(
    text: np.ndarray, lad_at: int, laa_at: int, n_alleles: int, listed: np.ndarray, sample: int
) -> tuple[int, int]:
    """Likewise from LAD, which has REF and then the ALTs that LAA names, in LAA's order."""
    n, total, _ = _read_list(text, lad_at, 0, listed, sample)
    if n_alleles == 2 and n <= 2:
        return n, total
    n_listed = min(n_alleles, MOST_ALLELES)
    listed[1:n_listed, sample] = 0
    _, at = whole_number(text, lad_at)
    at += text[at] == _DOT
    for i in range(n - 1):
        if laa_at < 0 or (i > 0 and text[laa_at] != _COMMA):
            return 0, total
        allele, laa_at = whole_number(text, laa_at + (i > 0))
        if not 0 < allele < n_alleles:
            return 0, total
        count, at = whole_number(text, at + 1)
        at += text[at] == _DOT
        listed[min(allele, MOST_ALLELES), sample] = max(count, 0)
    has_more_alleles = laa_at >= 0 and _has_number(text, laa_at)
    return 0 if has_more_alleles else n_listed, total


@inlined
def _passes(text: np.ndarray, at: int) -> bool:
    if text[at] == _DOT or _ends_field(text[at]):
        return True
    matched = 0
    while matched < len(_PASS) and text[at + matched] == _PASS[matched]:
        matched += 1
    return matched == len(_PASS) and _ends_field(text[at + matched])


@inlined
def _is_plain(text: np.ndarray, at: int, n_alleles: int) -> bool:
    """Whether a GT is two of the first two alleles, as nearly all are."""
    last = len(text) - 1
    one, between = text[np.uint64(at)], text[np.uint64(min(at + 1, last))]
    other, after = text[np.uint64(min(at + 2, last))], text[np.uint64(min(at + 3, last))]
    are_digits = (one & 0xFE == _ZERO) & (other & 0xFE == _ZERO) & (n_alleles > 1)
    return are_digits & ((between == _SLASH) | (between == _BAR)) & _ends_field(after)


@inlined
def _genotype(text: np.ndarray, at: int, n_alleles: int) -> tuple[int, int, bool, CallStatus, int]:
    """The two alleles, whether they are phased, and their status; and the end, or -1 if damaged."""
    at += (text[at] == _SLASH) | (text[at] == _BAR)  # VCF 4.4 allows one before the first allele
    one, other, ploidy, n_called, phased = 0, 0, 0, 0, False
    while True:
        allele, at = whole_number(text, at)
        if allele >= n_alleles or (allele < 0 and text[at] != _DOT):
            return 0, 0, False, CallStatus.NO_CALL, -1
        at += allele < 0
        one, other = other, min(allele, MOST_ALLELES)
        ploidy, n_called = ploidy + 1, n_called + (allele >= 0)
        if text[at] != _SLASH and text[at] != _BAR:
            break
        phased = text[at] == _BAR
        at += 1
    status = CallStatus.CALLED if ploidy == 2 and n_called == 2 else CallStatus.NOT_DIPLOID
    at = at if _ends_field(text[at]) else -1
    return one, other, phased, status if n_called else CallStatus.NO_CALL, at


@inlined
def _choose_alt(seen: np.ndarray, candidates: int) -> int:
    """The commonest of the candidates, the first at a tie; or one that nobody can carry."""
    best = MOST_ALLELES + 1
    for allele in range(1, MOST_ALLELES):
        if candidates >> allele == 0:
            break
        if candidates >> allele & 1 and (best > MOST_ALLELES or seen[allele] > seen[best]):
            best = allele
    return best


@inlined
def _keep_depths(listed: np.ndarray, n_listed: np.ndarray, alt: int, depths: np.ndarray) -> None:
    """One record's reads of REF and of `alt`. Too many are halved, which keeps their ratio."""
    row = np.uint64(min(alt, MOST_ALLELES))
    for sample in range(np.uint64(len(depths))):
        if n_listed[sample]:
            of_ref = listed[0, sample]
            of_alt = listed[row, sample] if alt < min(n_listed[sample], MOST_ALLELES) else 0
            while of_ref | of_alt > MOST_READS:
                of_ref, of_alt = of_ref >> 1, of_alt >> 1
            depths[sample, 0], depths[sample, 1] = of_ref, of_alt


@kernel
def _count_copies(
    alleles: np.ndarray, alt: int, calls: np.ndarray, phase: np.ndarray, sets: np.ndarray
) -> tuple[int, int]:
    """Finish one record's calls and phase. Returns the called, and those with a third allele."""
    chosen, n_called, n_third = np.uint8(alt), np.int32(0), np.int32(0)
    for sample in range(len(calls)):
        one, other, is_called = alleles[0, sample], alleles[1, sample], calls[sample] != MISSING
        is_third = is_called & (((one != 0) & (one != chosen)) | ((other != 0) & (other != chosen)))
        n_called, n_third = np.int32(n_called + is_called), np.int32(n_third + is_third)
        call = np.uint8((one == chosen) + (other == chosen) | MISSING * (is_third | ~is_called))
        is_phased = (phase[sample] != 0) & (call == 1)
        calls[sample], phase[sample] = call, is_phased * (FIRST_HAS_A + (one == chosen))
        sets[sample] *= is_phased
    return int(n_called), int(n_third)


@kernel
def parse_calls(
    text: np.ndarray,
    roles: np.ndarray,
    n_alleles: np.ndarray,
    candidates: np.ndarray,
    min_depth: int,
    out: Parsed,
) -> tuple[int, int]:
    """Fill `out` from records that each end in a newline. `candidates` has a bit per usable ALT.

    Returns the record and sample of the first GT that is not valid, or -1 twice.
    """
    calls, phase, sets, by_sample = out.calls, out.phase, out.sets, out.by_sample
    n_samples, at = calls.shape[1], 0
    alleles, seen = np.zeros((2, n_samples), np.uint8), np.zeros(MOST_ALLELES + 1, np.int64)
    counted, depths, baf, unread = out.status_counts, out.depths, out.baf, out.unread
    listed = np.zeros((MOST_ALLELES + 1, n_samples), np.int32)  # each sample's reads by allele
    n_listed = np.zeros(n_samples, np.int64)
    for record in range(np.uint64(len(calls))):
        role_of = roles[record]
        expects_depth = ((role_of == _DP) | ((role_of >= _AD) & (role_of <= _LAD))).any()
        seen[:], n_listed[:] = 0, 0
        for sample in range(np.uint64(n_samples)):
            one, other, phased, status = 0, 0, False, CallStatus.NO_CALL
            depth, reads, quality, phase_set = -1, -1, -1, 0
            no_quality = is_flat = failed = has_baf = is_offered = False
            ref_at = alts_at = lad_at = laa_at = -1
            key = 0
            while True:
                role = role_of[np.uint64(key)]
                if role == GT and _is_plain(text, at, n_alleles[record]):
                    one, other = _byte(text, at) - _ZERO, _byte(text, at + 2) - _ZERO
                    phased = _byte(text, at + 1) == _BAR
                    status, at = CallStatus.CALLED, at + 3
                elif role == GT:
                    one, other, phased, status, at = _genotype(text, at, n_alleles[record])
                    if at < 0:
                        return int(np.int64(record)), int(np.int64(sample))
                elif role == _DP:
                    depth, at = whole_number(text, at)
                elif role == _AD:
                    alts_at = at if alts_at < 0 else alts_at
                    reads, n = -1, 0
                    # As _read_list, which is slower as a call.
                    while n == 0 or _byte(text, at) == _COMMA:
                        count, at = whole_number(text, at + (n > 0))
                        reads = reads if count < 0 else max(reads, 0) + count
                        listed[np.uint64(min(n, MOST_ALLELES)), sample] = max(count, 0)
                        at, n = at + (_byte(text, at) == _DOT), n + 1
                    is_whole = n == n_alleles[record] or (n == 1 and candidates[record] == 0)
                    n_listed[sample] = n * (is_whole and reads >= 0)
                    is_offered |= reads > 0
                elif role > _AD:
                    ref_at = at if role == _REF_READS else ref_at
                    alts_at = at if role == _ALT_READS else alts_at
                    lad_at = at if role == _LAD else lad_at
                    laa_at = at if role == _LAA else laa_at
                    is_offered = is_offered or (role != _LAA and _has_number(text, at))
                elif role == _BAF:
                    share, end = _share(text, at)
                    has_baf = share >= 0
                    if has_baf:
                        baf[record, sample, 0], baf[record, sample, 1] = WHOLE_BAF - share, share
                        at = end
                    else:
                        is_offered |= _has_number(text, at)
                elif role == _GQ:
                    no_quality = _is_zero(text, at)
                    quality, at = whole_number(text, at)
                elif role == _PL:
                    is_flat = _is_flat(text, at)
                elif role == _FT:
                    failed = not _passes(text, at)
                elif role == _PHASE_SET and phase_set == 0:
                    while not _ends_field(_byte(text, at)):
                        symbol = _byte(text, at)
                        if symbol != _DOT and symbol != _COMMA:
                            digit = symbol - _ZERO if symbol <= _NINE else symbol * 1000003
                            phase_set = (phase_set * 10 + digit) & 0x7FFFFFFF
                        at += 1
                while (
                    _byte(text, at) != _COLON
                    and _byte(text, at) != _TAB
                    and _byte(text, at) != _NEWLINE
                ):
                    at += 1
                at += 1
                if _byte(text, at - 1) != _COLON:
                    break
                key = min(key + 1, _MOST_KEYS - 1)

            width = n_alleles[record]
            if n_listed[sample] < width and ref_at >= 0 and alts_at >= 0:
                n, total = _read_apart(text, ref_at, alts_at, width, listed, sample)
                n_listed[sample], reads = n, max(reads, total)
            elif n_listed[sample] == 0 and lad_at >= 0:
                n_listed[sample], reads = _read_local(text, lad_at, laa_at, width, listed, sample)
            if n_listed[sample] == 0 and is_offered and not has_baf:
                unread[record] += 1
            depth = reads if depth < 0 else depth
            # A flat PL is how a call with no reads shows, but some programs write it for any 0/0.
            no_quality |= is_flat and (depth < 0 or 0 <= quality < _GOOD_GQ)
            if status == CallStatus.NO_CALL:
                by_sample[sample, ABSENT] += reads <= 0 and not has_baf
            elif status == CallStatus.CALLED:
                has_ref, kind = one * other == 0, HETEROZYGOUS * (one != other)
                by_sample[sample, kind] += has_ref
                by_sample[sample, BARE_HOM_REF + kind] += has_ref & expects_depth & (depth < 0)
                if depth == 0:
                    status = CallStatus.NO_READS
                elif 0 < depth < min_depth:
                    status = CallStatus.FEW_READS
                elif no_quality:
                    status = CallStatus.NO_QUALITY
                elif failed:
                    status = CallStatus.FAILED_FT
            if status != CallStatus.CALLED:
                counted[status.value] += 1
                calls[record, sample] = MISSING
                continue
            alleles[0, sample], alleles[1, sample] = one, other
            seen[np.uint64(one)] += 1
            seen[np.uint64(other)] += one != other
            phase[record, sample], sets[record, sample] = phased, phase_set

        alt = _choose_alt(seen, candidates[record])
        _keep_depths(listed, n_listed, alt, depths[record])
        n_called, n_third = _count_copies(alleles, alt, calls[record], phase[record], sets[record])
        counted[CallStatus.CALLED.value] += n_called - n_third
        counted[CallStatus.THIRD_ALLELE.value] += n_third
        out.alt[record], out.other_carriers[record] = alt, n_third
        out.carriers[record] = seen[alt] if alt <= MOST_ALLELES else 0
    return -1, -1
