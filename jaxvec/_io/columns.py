"""Which column of a table holds what.

A flag decides first, and then the header. The content decides only where it leaves one reading.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

from jaxvec._io import delimited, headers
from jaxvec._io.delimited import Row, is_whole
from jaxvec._io.headers import Role
from jaxvec.errors import JaxvecError

Say = Callable[[str], None]  # Takes a sentence about the columns that were taken.

_INDEX = re.compile(r"|#|no\.?|nr\.?|unnamed: \d+|id|idx|index|row")
_SAMPLE = 20_000  # Rows by whose content a column is judged, at most.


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
        return cls(name, *headers.separated(rows, roles, is_data, least_width))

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
        name = headers.key_of(self.header[place]) if self.header else "?"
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
        names = list(map(headers.key_of, self.header or ()))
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


def is_running(cells: Sequence[str]) -> bool:
    """Whether they number the rows, one by one."""
    whole = len(cells) > 1 and all(map(is_whole, cells))
    return whole and 10 * sum(int(b) == int(a) + 1 for a, b in pairwise(cells)) > 9 * len(cells[1:])
