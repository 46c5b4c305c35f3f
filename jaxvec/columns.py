"""Which column of a table holds what.

A flag decides first, and then the header. The content decides only where it leaves one reading.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from jaxvec import delimited
from jaxvec.delimited import Row
from jaxvec.errors import JaxvecError

Say = Callable[[str], None]  # Takes a sentence about the columns that were taken.

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_INDEX = re.compile(r"|#|no\.?|nr\.?|unnamed: \d+|id|idx|index|row")
_LEADING = 30  # Rows that may be titles, at most.
_SAMPLE = 20_000  # Rows by whose content a column is judged, at most.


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
        return list(map(_key, str(self.given).split(",") if self.size > 1 else [str(self.given)]))

    def matches(self, cell: str) -> bool:
        key = _key(cell)
        return bool(re.fullmatch(self.names, key)) or (key in self.asked and not key.isdecimal())


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str] | None
    rows: list[Row]  # Those below the titles and the header.
    width: int

    @classmethod
    def of(
        cls,
        name: str,
        rows: Sequence[Row],
        roles: Sequence[Role],
        is_data: Callable[[list[str]], bool],
        least_width: int = 2,
    ) -> "Table":
        """Finds the header. `is_data` tells a row of data, even a faulty one, from a heading."""
        usual, width = _widths([row.cells for row in rows[:_SAMPLE]], least_width)
        leading = list(islice((at for at, row in enumerate(rows) if row.cells), _LEADING))
        wide = [
            at
            for at in leading
            if len(rows[at].cells) >= width and _filled(rows[at]) >= least_width
        ]
        start = next((at for at in wide if is_data(rows[at].cells)), wide[0] if wide else 0)
        # A row with fewer ratings than most is no title, even at the top.
        while start and _filled(rows[start - 1]) > 4 and is_data(rows[start - 1].cells):
            start -= 1
        firsts = [row.cells[0] for row in rows[start:][:_LEADING] if row.cells]
        indexed = all(map(is_whole, firsts))
        headings = {
            at: own
            for at in leading
            if (own := _heading(rows[at].cells, roles, usual, width, indexed))
        }
        known = {at: _known(own, roles) for at, own in headings.items()}

        def heads_the_rest(at: int) -> bool:
            """All the roles' names make a header of a row with numbers, or below such a title."""
            apart = (
                at == start or rows[at].number - max(rows[a].number for a in leading if a < at) > 1
            )
            return (
                known[at] == len(roles) > 1
                and at < start + 5
                and (apart or not is_data(rows[at].cells))
            )

        above = [at for at in headings if at < start or heads_the_rest(at)]
        if start in headings and _is_numbering(headings[start], rows[start + 1 :][:1]):
            above.append(start)
        if not above:
            return cls(name, None, list(rows[start:]), width)
        at = max(above, key=lambda at: (known[at], at))
        body = rows[at + 1 if known[at] or at >= start else start :]
        # Files that were joined repeat their header.
        return cls(name, headings[at], [row for row in body if row.cells != rows[at].cells], width)

    @cached_property
    def columns(self) -> list[Sequence[str]]:
        """Their cells, in rows from all over the table."""
        every = [
            cells
            for _, cells in self.rows
            if cells and len(cells) >= self.width
            if cells[0] != "#" or delimited.width(cells) == self.width  # Or it is a comment.
        ]
        stretches = range(0, len(every), 100 * (1 + len(every) // _SAMPLE))
        sample = [cells[: self.width] for at in stretches for cells in every[at : at + 100]]
        return list(zip(*sample, strict=True)) or [()] * self.width

    def mostly(self, place: int, test: Callable[[str], object], share: float = 0.5) -> bool:
        """Whether over that share of a column's cells pass the test."""
        column = self.columns[place]
        return sum(bool(test(cell)) for cell in column) > share * len(column)

    def distinct(self, place: int) -> int:
        return len(set(self.columns[place]))

    def places(self) -> list[int]:
        """The columns that have cells, and that the header does not call an index."""
        return [p for p in range(self.width) if self.mostly(p, bool) and not self._is_index(p)]

    def _is_index(self, place: int) -> bool:
        """A name such as `review_id` tells nothing by itself, since `class_id` may be the label."""
        name = _key(self.header[place]) if self.header else "?"
        if _INDEX.fullmatch(name):
            return not name or self.mostly(place, re.compile(r"\d").search)
        numbers = self.columns[place]
        return (
            bool(_INDEX.fullmatch(name.rpartition(" ")[2]))
            and self.width > 3
            and is_running(numbers)
        )

    def named(self, role: Role) -> list[int]:
        """The columns that the role's flag chooses, or else those with one of its usual names."""
        names = list(map(_key, self.header or ()))
        if not role.asked:
            return [place for place, name in enumerate(names) if re.fullmatch(role.names, name)]
        numbers = [str(place + 1) for place in range(self.width)]
        found = [
            (numbers if x in numbers else names).index(x)
            for x in role.asked
            if x in numbers + names
        ]
        if len(set(found)) != role.size or len(role.asked) != role.size:
            raise JaxvecError(
                f"--{role.flag}={role.given} must be {role.size} of the columns of {self.name}, by "
                f"name or by number: {self._listed(range(self.width))}."
            )
        return found

    def choose(self, role: Role, fitting: Sequence[int], taken: Sequence[int] = ()) -> list[int]:
        """The role's columns, or [] if too few fit. `fitting` are those whose content suits it."""
        named = [place for place in self.named(role) if place not in taken]
        if role.asked and len(named) < role.size:
            raise JaxvecError(f"--{role.flag}={role.given} is a column that holds something else.")
        if len(named) > role.size:
            named = narrowed(named, fitting.__contains__, least=role.size)
        if not all(any(self.columns[place]) for place in named):
            return []
        found = named if len(named) >= role.size else [p for p in fitting if p not in taken]
        if len(found) > role.size:
            some = (
                "a name, or a number from 1"
                if role.size == 1
                else f"{role.size} names or numbers from 1, between commas"
            )
            remedy = f"Give --{role.flag} {some}" if role.flag else "Name them in a header"
            raise JaxvecError(
                f"{self.name} has {len(found)} columns that could hold {role.title}: "
                f"{self._listed(found)}. {remedy}."
            )
        return found if len(found) == role.size else []

    def describe(self, taken: Mapping[Role, Sequence[int]]) -> str:
        parts = (
            f"{role.title} from column{'s' if role.size > 1 else ''} {self._listed(places)}"
            for role, places in taken.items()
        )
        return f"{self.name}: taking {'; '.join(parts)}."

    def _listed(self, places: Iterable[int]) -> str:
        """Each by its number, and its name or else its first cell."""

        def shown(place: int) -> str:
            if self.header and self.header[place]:
                return f"{place + 1} ({self.header[place]!r:.30})"
            return f"{place + 1} (as in {next(filter(None, self.columns[place]), '')!r:.30})"

        return ", ".join(map(shown, islice(places, 16)))


def narrowed(places: Sequence[int], *tests: Callable[[int], object], least: int = 1) -> list[int]:
    """Applies each test in turn, unless it would leave too few columns."""
    for test in tests:
        if len(places) > least and len(passed := list(filter(test, places))) >= least:
            places = passed
    return list(places)


def is_number(cell: str) -> bool:
    """In any width of digits, and with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)))


def is_whole(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 20


def is_running(cells: Sequence[str]) -> bool:
    """Whether they number the rows, one by one."""
    whole = len(cells) > 1 and all(map(is_whole, cells))
    return whole and 10 * sum(int(b) == int(a) + 1 for a, b in pairwise(cells)) > 9 * len(cells[1:])


def _key(name: str) -> str:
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
    if (comment and not complete) or not 0 < usual <= delimited.width(cells) <= width <= len(cells):
        return None
    return cells[:width]


def _is_numbering(cells: list[str], below: Sequence[Row]) -> bool:
    """pandas names the columns 0, 1, 2 if its user has not."""
    names = cells[cells[0] == "" :]
    counted = names == [str(place) for place in range(len(names))]
    return counted and (not cells[0] or any(not all(map(is_number, r.cells)) for r in below))
