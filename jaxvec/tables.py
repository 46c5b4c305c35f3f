"""Splits small tables into cells, as they are published and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from jaxvec import files
from jaxvec.errors import JaxvecError

Rows = dict[int, list[str]]  # The cells of each line, by its number.


def lists_of(path: Path, encoding: str) -> list[list[str]]:
    """The words on each line."""
    if not (rows := rows_of(path, encoding, lambda cells: len(cells) > 1)):
        raise JaxvecError(f"{path} lists no words.")
    return [[cell for cell in cells if cell] for cells in rows.values()]


def rows_of(path: Path, encoding: str, fits: Callable[[list[str]], bool]) -> Rows:
    """Splits at the first separator under which many lines fit; drops comments and empty rows."""
    lines = "".join(files.read_text(path, encoding)).split("\n")

    def split(separator: str | None) -> Rows:
        rows = {}
        for number, line in enumerate(lines, 1):
            try:
                quoted = csv.reader([line], delimiter=separator or " ", strict=True)
                cells = next(quoted) if separator else line.split()
            except csv.Error:  # Its quotes are a sentence's own, not a spreadsheet's.
                cells = line.split(separator)
            cells = [cell.strip() for cell in cells]
            # A hashtag can be a word, so a comment has a space after its # or does not fit.
            comment = re.match(r"#+(\s|$)" if fits(cells) else "#", "".join(cells[:1]))
            if any(cells) and not comment:
                rows[number] = cells
        return rows

    candidates = [split(separator) for separator in ("\t", ";", ",", "|", None)]
    fitting = [sum(map(fits, rows.values())) for rows in candidates]
    return next(rows for rows, n in zip(candidates, fitting, strict=True) if 2 * n >= max(fitting))
