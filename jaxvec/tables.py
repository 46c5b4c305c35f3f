"""Splits small tables into cells, as they are published and as spreadsheets save them."""

import csv
import re
from collections.abc import Callable
from pathlib import Path

from jaxvec import files
from jaxvec.errors import JaxvecError

Rows = dict[int, list[str]]  # The cells of each line, by its number.


def rows_of(path: Path, encoding: str, fits: Callable[[list[str]], bool]) -> Rows:
    """Splits at the first separator under which many lines fit; drops comments and empty rows."""
    lines = "".join(files.read_text(path, encoding)).split("\n")

    def split(separator: str | None) -> Rows:
        rows = {}
        for number, line in enumerate(lines, 1):
            try:
                cells = next(csv.reader([line], delimiter=separator)) if separator else line.split()
            except csv.Error as error:
                raise JaxvecError(f"{path}, line {number}: {error}.") from error
            cells = [cell.strip() for cell in cells]
            # A hashtag can be a word, so a comment has a space after its # or does not fit.
            comment = re.match(r"#+(\s|$)" if fits(cells) else "#", "".join(cells[:1]))
            if any(cells) and not comment:
                rows[number] = cells
        return rows

    candidates = [split(separator) for separator in ("\t", ";", ",", "|", None)]
    fitting = [sum(map(fits, rows.values())) for rows in candidates]
    return next(rows for rows, n in zip(candidates, fitting, strict=True) if 2 * n >= max(fitting))
