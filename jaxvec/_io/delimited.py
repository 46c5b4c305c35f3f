"""The one reader of delimited text: finds a file's separator, and splits its lines into cells.

`headers.py` and `columns.py` go on from there, to the header and to what each column holds.
"""

import importlib.util
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from jaxvec._io import files
from jaxvec.errors import JaxvecError

# From the cells of a file's first rows, to how many of those rows look as they should.
Merit = Callable[[list[list[str]]], int]

_SPACES = " "  # As a separator, any run of white space.
_SAMPLE = 500  # Lines that decide the separator.
_LINES_IN_A_ROW = 2000  # At most, where quoted cells have line breaks.
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_NO_DATA = re.compile(r"sep=.?$|```\w*$|\|?( ?:?--+:? ?\|)+ ?:?-*:?$")  # Excel's and Markdown's.


def _own_csv() -> Any:
    """A second instance of Python's CSV parser, whose limit on a cell's length is ours to raise."""
    spec: Any = importlib.util.find_spec("_csv")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.field_size_limit(2**31 - 1)
    return module


_CSV = _own_csv()


class Row(NamedTuple):
    number: int  # Of the line on which it starts.
    cells: list[str]  # Without the white space around them. An empty row has none.


def rows(
    lines: Iterable[str], merit: Merit, multiline: bool = False, spaces: bool = True
) -> Iterator[Row]:
    """Streams the rows of a table whose separator is a tab, a semicolon, a comma, a bar or spaces.

    Args:
      lines: without their ends.
      merit: judges each separator by the rows that it gives.
      multiline: whether a quoted cell may hold line breaks, as a text may. Where cells are single
        words, an open quote is a word like any other.
      spaces: whether spaces may be the separator.
    """
    sample = list(islice(lines := iter(lines), _SAMPLE))
    text, merits = "".join(sample), {}
    for separator in "\t", *(each for each in (";,| " if spaces else ";,|") if each in text):
        dialect = _Dialect(separator, multiline)
        dialect = dialect._replace(width=usual_width(row.cells for row in dialect.rows(sample)))
        merits[dialect] = merit([row.cells for row in dialect.rows(sample) if row.cells])

    def rank(dialect: _Dialect) -> float:
        """A cell often holds spaces or commas, and hardly ever a tab."""
        return merits[dialect] * {"\t": 2, _SPACES: 0.6}.get(dialect.separator, 1)

    return max(merits, key=rank).rows(chain(sample, lines))


def rows_in(path: Path, encoding: str, merit: Merit, multiline: bool = False) -> list[Row]:
    """The rows of a small file, without its empty ones."""
    found = rows(files.lines_of(str(path), files.read_text(path, encoding)), merit, multiline)
    return [row for row in found if row.cells]


def counting(fits: Callable[[list[str]], bool]) -> Merit:
    """The merit of so many rows as `fits`."""
    return lambda sample: sum(map(fits, sample))


def is_comment(cells: Sequence[str]) -> bool:
    """A hashtag can be a word, so a comment has a space after its #."""
    return bool(re.match(r"#+(\s|$)", cells[0]))


def is_number(cell: str) -> bool:
    """In any width of digits, and with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)))


def is_whole(cell: str) -> bool:
    return cell.isdecimal() and len(cell) < 20


def lists_of(path: Path, encoding: str) -> list[list[str]]:
    """The words on each line, of which there may be any number."""
    found = rows_in(path, encoding, counting(lambda cells: width(cells) > 1))
    if not (lists := [[*filter(None, cells)] for _, cells in found if not is_comment(cells)]):
        raise JaxvecError(f"{path} lists no words.")
    return lists


def width(cells: Sequence[str]) -> int:
    """Without the empty cells at the end, which spreadsheets add."""
    count = len(cells)
    while count and not cells[count - 1]:
        count -= 1
    return count


def usual_width(table: Iterable[Sequence[str]], least: int = 2) -> int:
    """The most common of the widths from `least` on, and of equally common ones the last seen."""
    widths = Counter(each for each in map(width, table) if each >= least)
    return max(reversed(widths), key=widths.__getitem__, default=0)


class _Dialect(NamedTuple):
    separator: str
    multiline: bool
    width: int = 0  # Of most rows, once that is known.

    def rows(self, lines: Iterable[str]) -> Iterator[Row]:
        held, end = list(lines) if self.multiline else [], 0
        for number, line in enumerate(held or lines, 1):
            if number <= end or _NO_DATA.match(line):
                continue
            cells = self._plain(line)
            if '"' in line:
                following = (
                    held[at] for at in range(number, min(len(held), number + _LINES_IN_A_ROW))
                )
                quoted, more = self._quoted(chain([line], following))
                if quoted and self._means_quotes(quoted, [line, *held[number : number + more]]):
                    cells, end = quoted, number + more
            yield Row(number, cells if any(cells) else [])

    def _plain(self, line: str) -> list[str]:
        if self.separator == _SPACES:
            return line.split()
        cells = [cell.strip() for cell in line.split(self.separator)]
        if self.separator == "\t" and width(cells) != self.width == len(line.split()):
            # An editor has put spaces for some tabs, or has lined the cells up with several.
            return line.split() if "\t" not in line.strip() or not all(cells[:-1]) else cells
        return cells

    def _quoted(self, lines: Iterable[str]) -> tuple[list[str] | None, int]:
        """The first row as CSV has it, or None if it is none, and how many more lines it has."""
        spaced = self.separator == _SPACES
        ended = ((" ".join(line.split()) if spaced else line) + "\n" for line in lines)
        reader = _CSV.reader(ended, delimiter=self.separator, skipinitialspace=True, strict=True)
        try:
            return [cell.strip() for cell in next(reader)], reader.line_num - 1
        except _CSV.Error:
            return None, 0

    def _means_quotes(self, quoted: list[str], lines: list[str]) -> bool:
        """Between tabs or spaces, quotes are often a text's own and not a spreadsheet's."""
        if self.separator in ",;" or not self.width:
            return True
        whole = all(width(self._plain(line)) == self.width for line in lines)
        if len(lines) > 1:
            return width(quoted) == self.width and not whole
        plain = self._plain(lines[0])
        is_word = '""' in plain and not all(cell[:1] in '"' for cell in plain)  # And no empty cell.
        return not whole or (width(quoted) == self.width and not is_word)
