"""Calls at two bits each: a row per SNP, four samples to a byte, the first in the low bits."""

from pathlib import Path

import numpy as np

from pairgwas.base.jit import kernel

MISSING = 3
# Phase uses the same packing: which of the site's two alleles a heterozygote's first haplotype has.
UNPHASED, FIRST_HAS_A, FIRST_HAS_B = 0, 1, 2


def row_bytes(n_samples: int) -> int:
    """Rows are padded with zeros to whole 64-bit words, for counting by popcount."""
    return (n_samples + 31) // 32 * 8


def rows_per_block(n_samples: int) -> int:
    """How many SNPs to handle at once, so that an unpacked block takes about 8 MB."""
    return int(np.clip((8 << 20) // max(n_samples, 1), 16, 1 << 15))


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


@kernel
def _unpack(packed: np.ndarray, samples: np.ndarray, flip: np.ndarray, codes: np.ndarray) -> None:
    for row in range(len(packed)):
        source, target = packed[row], codes[row]
        for column in range(len(samples)):
            sample = samples[column]
            target[column] = source[sample >> np.uint64(2)] >> (2 * (np.int64(sample) & 3)) & 3
        if flip[row]:
            for column in range(len(samples)):
                target[column] ^= (~target[column] & 1) << 1


def unpack(packed: np.ndarray, samples: np.ndarray, flip: np.ndarray | None = None) -> np.ndarray:
    """The codes of `samples` as (SNPs, samples) uint8, with 0 and 2 exchanged where `flip`."""
    codes = np.empty((len(packed), len(samples)), np.uint8)
    flip = np.zeros(len(packed), bool) if flip is None else np.array(flip, bool)
    _unpack(packed, np.array(samples, np.uint64), flip, codes)
    return codes


@kernel
def place_columns(source: np.ndarray, n_samples: int, target: np.ndarray, first: int) -> None:
    """Copy packed rows into wider, zeroed ones, starting at the sample `first`."""
    start, shift = first // 4, 2 * (first % 4)
    n_bytes = (n_samples + 3) // 4
    for row in range(len(source)):
        into, values = target[row, start:], source[row]
        for byte in range(n_bytes):
            into[byte] |= values[byte] << shift & 0xFF
        if shift:
            for byte in range(min(n_bytes, len(into) - 1)):
                into[byte + 1] |= values[byte] >> (8 - shift)


def read_rows(path: Path, n_samples: int, rows: np.ndarray) -> np.ndarray:
    """Some rows of a file of packed calls. The file is unmapped at once, to keep memory flat."""
    width = row_bytes(n_samples)
    if len(rows) == 0:
        return np.zeros((0, width), np.uint8)
    first = int(rows[0])
    if (np.diff(rows) == 1).all():
        return np.fromfile(path, np.uint8, len(rows) * width, offset=first * width).reshape(
            len(rows), width
        )
    return np.asarray(np.memmap(path, np.uint8, "r")).reshape(-1, width)[rows]
