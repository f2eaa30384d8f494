"""Calls at two bits each: a row per SNP, four samples to a byte, the first in the low bits."""

import numpy as np

from pairgwas.core.compiled.jit import inlined, kernel
from pairgwas.core.threads import spans

MISSING = 3
# Phase uses the same packing: which of the site's two alleles a heterozygote's first haplotype has.
UNPHASED, FIRST_HAS_A, FIRST_HAS_B = 0, 1, 2


def row_bytes(n_samples: int) -> int:
    """Rows are padded with zeros to whole 64-bit words, for counting by popcount."""
    return (n_samples + 31) // 32 * 8


def rows_per_block(n_samples: int) -> int:
    """How many SNPs to handle at once, so that an unpacked block takes about 8 MB."""
    return int(np.clip((8 << 20) // max(n_samples, 1), 16, 1 << 15))


def row_blocks(shape: tuple[int, ...]) -> list[slice]:
    """The blocks of a (SNPs, samples) array."""
    return spans(shape[0], rows_per_block(shape[1]))


def as_calls(values: np.ndarray) -> np.ndarray:
    """As kernels take them. They look calls up in tables, so any other value is refused."""
    if values.min(initial=0) < 0 or values.max(initial=0) > MISSING:
        raise ValueError("calls must be copies of B, or MISSING")
    return np.ascontiguousarray(values, np.uint8)


@kernel
def _pack(codes: np.ndarray, packed: np.ndarray) -> None:
    n_samples = codes.shape[1]
    for row in range(len(codes)):
        source, target = codes[row], packed[row]
        for byte in range(n_samples // 4):
            at = 4 * byte
            target[byte] = (
                source[at] | source[at + 1] << 2 | source[at + 2] << 4 | source[at + 3] << 6
            )
        for sample in range(n_samples // 4 * 4, n_samples):
            target[sample >> 2] |= source[sample] << (2 * (sample & 3))


def pack(codes: np.ndarray) -> np.ndarray:
    """(SNPs, samples) codes from 0 to 3 -> (SNPs, row_bytes) uint8."""
    packed = np.zeros((len(codes), row_bytes(codes.shape[1])), np.uint8)
    _pack(np.ascontiguousarray(codes, np.uint8), packed)
    return packed


@inlined
def _spread(byte: np.uint8) -> np.uint32:
    """Its four codes, as the bytes of a word."""
    halves = np.uint32((np.uint32(byte) | np.uint32(byte) << 12) & 0x000F000F)
    return np.uint32((halves | halves << 6) & 0x03030303)


@kernel
def _unpack(packed: np.ndarray, samples: np.ndarray, flip: np.ndarray, codes: np.ndarray) -> None:
    """Choosing the samples is the slow step, so it is done for four rows at once, in one byte."""
    words, chosen = np.empty(packed.shape[1], np.uint32), np.empty(len(samples), np.uint8)
    everyone = words.view(np.uint8)
    for top in range(0, len(packed), 4):
        words[:] = 0
        for row in range(top, min(top + 4, len(packed))):
            source, shift = packed[row], np.uint32(2 * (row - top))
            for byte in range(len(source)):
                words[byte] |= _spread(source[byte]) << shift
        for column in range(len(samples)):
            chosen[column] = everyone[samples[column]]
        for row in range(top, min(top + 4, len(packed))):
            target, turn = codes[row], np.uint8(2 * flip[row])
            place = np.uint8(1 << 2 * (row - top))
            for column in range(len(samples)):
                is_odd = chosen[column] & place != 0
                is_high = chosen[column] & np.uint8(2 * place) != 0
                target[column] = 2 * is_high + 1 if is_odd else 2 * is_high ^ turn


def unpack(packed: np.ndarray, samples: np.ndarray, flip: np.ndarray | None = None) -> np.ndarray:
    """The codes of `samples` as (SNPs, samples) uint8, with 0 and 2 exchanged where `flip`."""
    codes = np.empty((len(packed), len(samples)), np.uint8)
    flip = np.zeros(len(packed), bool) if flip is None else np.array(flip, bool)
    _unpack(packed, np.array(samples, np.uint32), flip, codes)
    return codes


def unpack_without_kernel(packed: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """As `unpack`, where there are too few rows to pay for loading or compiling a kernel."""
    return packed[:, samples >> 2] >> 2 * (samples & 3) & 3


def recoding(*becomes: int | np.ndarray) -> np.ndarray:
    """One byte that says what each of the codes 0 to 3 becomes, for place_columns."""
    return np.asarray(sum(np.asarray(new) << 2 * old for old, new in enumerate(becomes)), np.uint8)


_U = np.uint64
_LOW_BITS = _U(0x5555555555555555)


@inlined
def _recoded(word: np.uint64, becomes: np.uint64) -> np.uint64:
    low, high = word & _LOW_BITS, word >> _U(1) & _LOW_BITS
    holders, recoded = (_LOW_BITS & ~(low | high), low & ~high, high & ~low, low & high), _U(0)
    for code in range(4):
        recoded |= holders[code] * (becomes >> _U(2 * code) & _U(3))
    return recoded


@kernel
def place_columns(
    source: np.ndarray,
    n_samples: int,
    recodings: np.ndarray,
    target: np.ndarray,
    rows: np.ndarray,
    first: int,
) -> None:
    """Recode packed rows into `rows` of a wider, zeroed array, starting at the sample `first`."""
    start, shift = first // 32, _U(2 * (first % 32))
    n_words, occupied = (n_samples + 31) // 32, ~_U(0) >> _U(2 * (-n_samples % 32))
    sources, targets = source.view(np.uint64), target.view(np.uint64)
    for row in range(len(source)):
        into, carried = targets[rows[row], start:], _U(0)
        for word in range(n_words):
            value = _recoded(sources[row, word], _U(recodings[row]))
            value &= occupied if word == n_words - 1 else ~_U(0)
            into[word] |= value << shift | carried
            carried = value >> _U(1) >> (_U(63) - shift)  # a shift by 64 is undefined
        if carried:
            into[n_words] |= carried
