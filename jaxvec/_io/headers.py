"""Tells a table's header from the titles above it and from the data below."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from jaxvec._io import delimited
from jaxvec._io.delimited import Row, is_number, is_whole

_LEADING = 30  # Rows that may be titles, at most.
_TITLES_LIKE_DATA = 5  # Lines above a header that may look like data, at most.
_SAMPLE = 20_000  # Rows that decide the number of columns.


class Role(NamedTuple):
    """What one column holds, or several do."""

    title: str  # As in "the score".
    flag: str | None  # That chooses the columns.
    names: str  # A pattern for their usual names, in lower case and with spaces for underscores.
    size: int = 1
    given: str | int | None = None  # The flag's value: names, or numbers from 1, between commas.

    @property
    def asked(self) -> list[str]:
        if self.given is None:
            return []
        return list(map(key_of, str(self.given).split(",") if self.size > 1 else [str(self.given)]))

    def matches(self, cell: str) -> bool:
        key = key_of(cell)
        return bool(re.fullmatch(self.names, key)) or (key in self.asked and not key.isdecimal())


def separated(
    rows: Sequence[Row], roles: Sequence[Role], is_data: Callable[[list[str]], bool], least: int
) -> tuple[list[str] | None, list[Row], int]:
    """The header if there is one, the rows below it, and the number of columns, from `least` on."""
    usual, width = _widths([row.cells for row in rows[:_SAMPLE]], least)
    if not width:
        return None, list(rows), width
    leading = list(islice((at for at, row in enumerate(rows) if row.cells), _LEADING))
    wide = [at for at in leading if len(rows[at].cells) >= width and _filled(rows[at]) >= least]
    start = next((at for at in wide if is_data(rows[at].cells)), wide[0] if wide else 0)
    while start and _filled(rows[start - 1]) > 4 and is_data(rows[start - 1].cells):
        start -= 1  # A row with fewer ratings than most is no title, even at the top.

    indexed = all(is_whole(row.cells[0]) for row in rows[start : start + _LEADING] if row.cells)
    headings = {}
    for at, before in zip(leading, [0, *leading], strict=False):
        if not (names := _heading(rows[at].cells, roles, usual, width, indexed)):
            continue
        # The names of all the roles make a header of a row with numbers, or below such a title.
        named = _known(names, roles) == len(roles) > 1 and at < start + _TITLES_LIKE_DATA
        apart = rows[at].number > rows[before].number + 1 or not is_data(rows[at].cells)
        numbered = at == start and _is_numbering(names, rows[at + 1 : at + 2])
        if at < start or numbered or (named and (at == start or apart)):
            headings[at] = names
    if not headings:
        return None, list(rows[start:]), width

    at = max(headings, key=lambda at: (_known(headings[at], roles), at))
    # One with no usual name may be a title itself, so the rows up to the data may be titles too.
    body = rows[at + 1 if _known(headings[at], roles) or at >= start else start :]
    # Files that were joined repeat their header.
    return headings[at], [row for row in body if row.cells != rows[at].cells], width


def key_of(name: str) -> str:
    """A column's name as it is compared."""
    return " ".join(unicodedata.normalize("NFKC", name).lower().replace("_", " ").split())


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _widths(sample: list[list[str]], least: int) -> tuple[int, int]:
    """How many cells most rows fill, and how many columns there are with those of a few notes."""
    usual = delimited.usual_width(sample, least)
    lengths = Counter(len(cells) for cells in sample if delimited.width(cells) == usual)
    length = max(lengths, key=lengths.__getitem__, default=0)
    padded = (cells for cells in sample if len(cells) == length)
    return usual, max(map(delimited.width, padded), default=usual)


def _known(cells: list[str], roles: Sequence[Role]) -> int:
    """How many of the roles have all their columns named in the row."""
    return sum(sum(map(role.matches, cells)) >= role.size for role in roles)


def _heading(
    cells: list[str], roles: Sequence[Role], usual: int, width: int, indexed: bool
) -> list[str] | None:
    """The row as a name for each column, if it has as many."""
    comment = cells[0].startswith("#")
    if cells[0] == "#" and delimited.width(cells) == width + 1:  # As NumPy writes a header.
        cells = cells[1:]
    cells = [cells[0].removeprefix("#").strip() or cells[0], *cells[1:]]
    complete = _known(cells, roles) == len(roles)
    if indexed and len(cells) == width - 1 > 1:  # R gives the names of the rows no heading.
        cells = ["", *cells]
    if complete and len(cells) < width:  # One name may stand for all the raters' columns.
        return cells + ["..."] * (width - len(cells))
    if (comment and not complete) or not usual <= delimited.width(cells) <= width <= len(cells):
        return None
    return cells[:width]


def _is_numbering(cells: list[str], below: Sequence[Row]) -> bool:
    """pandas names the columns 0, 1, 2 if its user has not."""
    names = cells[cells[0] == "" :]
    counted = names == [str(place) for place in range(len(names))]
    return counted and (not cells[0] or any(not all(map(is_number, r.cells)) for r in below))
