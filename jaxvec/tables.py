"""Small tables of text: split as they are published or saved, and aligned for a terminal."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from jaxvec import files
from jaxvec.errors import JaxvecError

Rows = dict[int, list[str]]  # The cells of each row, by the number of its line.
Fits = Callable[[list[str]], bool]

_SEPARATORS = ("\t", ";", ",", "|", None)
_LINES_IN_A_ROW = 20  # At most, where quoted cells have line breaks.
_ALL_QUOTED = re.compile('"[^\t]+"(\t"[^\t]+")+')
_NO_DATA = re.compile(r"sep=.?$|```")


def aligned(table: list[list[str]]) -> str:
    """A column that is empty in every row takes no room."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True) if w) for row in table)
    return "\n".join(line.rstrip() for line in lines)


def lists_of(path: Path, encoding: str) -> list[list[str]]:
    """The words on each line."""
    if not (rows := rows_of(path, encoding, lambda cells: len(cells) > 1)):
        raise JaxvecError(f"{path} lists no words.")
    return [[cell for cell in cells if cell] for cells in rows.values()]


def rows_of(path: Path, encoding: str, fits: Fits) -> Rows:
    """Splits at the first separator under which many lines fit; drops comments and empty rows."""
    lines = "".join(files.read_text(path, encoding)).split("\n")
    candidates = [dict(_split(lines, separator, fits)) for separator in _SEPARATORS]
    fitting = [sum(map(fits, rows.values())) for rows in candidates]
    return next(rows for rows, n in zip(candidates, fitting, strict=True) if 2 * n >= max(fitting))


def splitter(sample: Sequence[str], fits: Fits) -> Callable[[str], list[str]]:
    """For long files of single words: gives a line's filled cells, in the way that most `fits`."""

    def way(separator: str) -> Callable[[str], list[str]]:
        def split(line: str) -> list[str]:
            cells = line.split(separator if separator != "\t" or "\t" in line.strip() else None)
            # Between tabs a quote is a word like any other, unless every cell has a pair.
            if '"' in line and (separator != "\t" or _ALL_QUOTED.fullmatch(line)):
                with suppress(csv.Error):
                    cells = next(csv.reader([line], delimiter=separator, strict=True))
            return list(filter(None, map(str.strip, cells)))

        return split

    return max(map(way, "\t;,"), key=lambda split: sum(fits(split(line)) for line in sample))


def _split(lines: list[str], separator: str | None, fits: Fits) -> Iterator[tuple[int, list[str]]]:
    done = 0
    while done < len(lines):
        line, used = lines[done], 1
        cells = line.split(separator)
        if separator and '"' in line:
            quoted = csv.reader(
                (f"{each}\n" for each in lines[done : done + _LINES_IN_A_ROW]),
                delimiter=separator,
                skipinitialspace=True,
                strict=True,
            )
            with suppress(csv.Error):  # The quotes are then a sentence's own, not a spreadsheet's.
                parsed = next(quoted)
                if quoted.line_num == 1 or (fits(parsed) and not fits(cells)):
                    cells, used = parsed, quoted.line_num
        cells = [cell.strip() for cell in cells]
        # A hashtag can be a word, so a comment has a space after its # or does not fit.
        comment = re.match(r"#+(\s|$)" if fits(cells) else "#", "".join(cells[:1]))
        if any(cells) and not comment and not _NO_DATA.match(line):
            yield done + 1, cells
        done += used
