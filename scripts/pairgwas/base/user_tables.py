"""Read a table that a person typed or a spreadsheet saved. Every cell stays text."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from pairgwas.base.errors import InputError, name_some
from pairgwas.base.text import MAX_TABLE_LINE, text_lines

# Our name for each column, and the headings that it goes by, the preferred one first.
Columns = Mapping[str, Sequence[str]]
Row = dict[str, str]

_DELIMITERS = "\t,; "
_LINES_ABOVE_HEADER = 200
_MOST_DIGITS = 12

csv.field_size_limit(MAX_TABLE_LINE)


def plain(heading: str) -> str:
    """A heading or label without the differences of case and spacing that people ignore."""
    return re.sub(r"[\s_]+", " ", heading).strip().casefold()


def split_cells(line: str, delimiter: str) -> list[str]:
    """One line's cells, without quotes and stray spaces."""
    cells = next(csv.reader([line.strip(" \n")], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Header:
    """A table's header line, and how it is delimited."""

    line: int
    delimiter: str
    cells: list[str]

    @cached_property
    def headings(self) -> list[str]:
        return [plain(cell) for cell in self.cells]

    def find(self, names: Sequence[str]) -> list[int]:
        """The columns under the first of `names` that is present."""
        for name in names:
            if found := [i for i, heading in enumerate(self.headings) if heading == plain(name)]:
                return found
        return []


def find_header(path: str | Path, required: Columns) -> Header | None:
    """The first line that has all the required headings; titles and comments may come before it."""
    for number, line in islice(text_lines(path), _LINES_ABOVE_HEADER):
        delimiters = [d for d in _DELIMITERS[:-1] if d in line] or ["\t", " "]
        for delimiter in delimiters:
            cells = split_cells(line.removeprefix("#"), delimiter)
            header = Header(number, delimiter, cells)
            is_prose = delimiter == " " and (len(required) == 1 or line.startswith("#"))
            if not is_prose and all(header.find(names) for names in required.values()):
                return header
    return None


def require_header(path: str | Path, required: Columns) -> Header:
    """As find_header, with a message where there is none."""
    if header := find_header(path, required):
        return header
    first = next((line.strip() for _, line in text_lines(path) if line.strip()), None)
    wanted = ", ".join(names[0] for names in required.values())
    if first is None:
        raise InputError(f"{path}: the file is empty; it needs the columns {wanted}")
    seen = name_some((cell[:30] for cell in re.split("[\t,;]", first)), 6)
    raise InputError(f"{path}: no header line has the columns {wanted}. It begins with: {seen}")


def cell_rows(path: str | Path, header: Header) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and cells under the header, without blank rows, comments or repeats of it."""
    lines = (line.strip(" \n") + "\n" for _, line in islice(text_lines(path), header.line, None))
    # The strict reader needs a line after the last, to tell an open quote from the file's end.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=header.delimiter, skipinitialspace=True)
    width = len(header.headings)
    cells_in_full_row = max(sum(map(bool, header.cells)), 2)
    number = header.line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if row and row[-1].endswith("\n\n"):
                raise InputError(f"{path}, line {number:,}: a quote is opened and never closed")
            has_hash = bool(cells) and cells[0].startswith("#")
            is_comment = has_hash and sum(map(bool, cells)) < cells_in_full_row
            if any(cells) and not is_comment and not _repeats(cells, header):
                if any(cells[width:]):
                    raise InputError(
                        f"{path}, line {number:,}: {len(cells)} cells under {width} headings"
                    )
                if has_hash:
                    raise InputError(
                        f"{path}, line {number:,}: a full row that starts with # could be data or a"
                        " comment. Remove the row, or the #."
                    )
                yield number, cells
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {number:,}: {error}") from None


def _repeats(cells: list[str], header: Header) -> bool:
    first = plain(cells[0].removeprefix("#"))
    return first == header.headings[0] and [first, *map(plain, cells[1:])] == header.headings


def read_rows(
    path: str | Path,
    required: Columns,
    optional: Columns | None = None,
    first_of_repeats: bool = False,
) -> Iterator[tuple[int, Row]]:
    """Line numbers and rows under our column names. An optional column may be absent from them."""
    header = require_header(path, required)
    places = {}
    for column, names in {**required, **(optional or {})}.items():
        found = header.find(names)
        if len(found) > 1 and not first_of_repeats:
            raise InputError(f"{path}, line {header.line}: two columns are headed {names[0]}")
        if found:
            places[column] = found[0]
    last = max(places.values())
    for number, cells in cell_rows(path, header):
        # Editors strip an empty last cell with its tab; any shorter row has been cut.
        if len(cells) == last == len(header.headings) - 1:
            cells.append("")
        if len(cells) <= last:
            raise InputError(
                f"{path}, line {number:,}: {len(cells)} cells under {len(header.headings)} headings"
            )
        yield number, {column: cells[place] for column, place in places.items()}


def whole_number(text: str, path: str | Path, line: int, column: str) -> int:
    """A count or a position. R's `1e+05` and `12.0` pass; `1.000` could be 1 or 1,000."""
    if text.isascii() and text.isdigit() and len(text) <= _MOST_DIGITS:
        return int(text)
    if re.fullmatch(r"[0-9]+(\.0{1,2}|(\.[0-9]+)?[eE]\+?[0-9]+)", text):
        number = float(text)
        if number.is_integer() and number < 10**_MOST_DIGITS:
            return int(number)
    raise InputError(
        f"{path}, line {line:,}: {column} is {text[:30]!r}; it must be a whole number, 0 or"
        " more, with no thousands separator"
    )
