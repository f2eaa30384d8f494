"""Read a user's text file, compressed or not, and turn its faults into messages."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from isal.igzip_lib import IsalError
from xopen import xopen

from pairgwas.base.errors import InputError

MAX_TABLE_LINE = 4 << 20
# 600 bytes per sample at the store's limit; a rich VCF of 20,000 pairs needs about 4 MB.
MAX_GENOTYPE_LINE = 64 << 20

_DAMAGE: Any = (OSError, EOFError, zlib.error, IsalError)
# The first bytes of .xlsx and .ods, which are zip archives, and of .xls.
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _place(line: int) -> str:
    return f"after line {line:,}" if line else "at its start"


@contextmanager
def _opened(path: str | Path) -> Iterator[IO[bytes]]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")
    try:
        with open(path, "rb") as raw:
            if raw.read(4) in _WORKBOOK_STARTS:
                raise InputError(
                    f"{path}: an Excel workbook (.xlsx, .xls) or a zip archive, not text. Save the"
                    " sheet as 'CSV UTF-8' (a GMT or refFlat as tab-delimited text), or unpack the"
                    " archive."
                )
        file = xopen(path, "rb", threads=0)
    except OSError as error:
        raise InputError(f"{path}: cannot be opened ({error})") from None
    with file:
        yield file


def _numbered(file: IO, path: str | Path, limit: int) -> Iterator:
    number = 0
    try:
        while line := file.readline(limit + 1):
            number += 1
            if len(line) > limit:
                raise InputError(f"{path}, line {number:,}: longer than the {limit >> 20} MB limit")
            yield number, line
    except UnicodeDecodeError:
        raise InputError(
            f"{path}: not UTF-8 text. From a spreadsheet, save it as 'CSV UTF-8'."
        ) from None
    except _DAMAGE as error:
        raise InputError(f"{path}, {_place(number)}: truncated or damaged ({error})") from None


def byte_lines(path: str | Path, limit: int = MAX_GENOTYPE_LINE) -> Iterator[tuple[int, bytes]]:
    """Line numbers and undecoded lines, with their endings."""
    with _opened(path) as file:
        yield from _numbered(file, path, limit)


def text_lines(path: str | Path, limit: int = MAX_TABLE_LINE) -> Iterator[tuple[int, str]]:
    """Line numbers and lines, with any ending turned into a newline."""
    with _opened(path) as file:
        yield from _numbered(io.TextIOWrapper(file, encoding="utf-8-sig"), path, limit)


def whole_file(path: str | Path, limit: int) -> bytes:
    """All of a file's bytes, which must number at most `limit`."""
    with _opened(path) as file:
        try:
            content = file.read(limit + 1)
        except _DAMAGE as error:
            raise InputError(f"{path}: truncated or damaged ({error})") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the {limit >> 20} MB limit")
    return content
