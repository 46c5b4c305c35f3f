"""Reads evaluation files as they are published and as spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from jaxvec import files
from jaxvec.errors import JaxvecError

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_FAILED_NUMBER = re.compile(r"\d[.,]\d|^(#.*|nan|n/?a|null|none|-?inf(inity)?|[-?]*)$", re.I)

Rows = dict[int, list[str]]  # The cells of each line, by its number.


class Pair(NamedTuple):
    first: str
    second: str
    score: float


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)))


def read_pairs(path: Path, encoding: str) -> list[Pair]:
    """Rows of two words and a score: the first column of numbers after the words."""
    rows = _rows(path, encoding, lambda cells: any(map(_is_number, cells[2:])))
    width = max(map(len, rows.values()), default=0)
    table = [cells + [""] * (width - len(cells)) for cells in rows.values()]
    filled = [i for i in range(width) if 2 * sum(bool(cells[i]) for cells in table) > len(table)]
    numeric = [i for i in filled if 2 * sum(_is_number(c[i]) for c in table) > len(table)]
    text = [i for i in filled if i not in numeric]
    # A column of tags has fewer distinct cells than one of words. Item ids are numbers too.
    varied = sorted(text, key=lambda i: -len({cells[i] for cells in table}))
    words = sorted(varied[:2]) if len(text) >= 2 else filled[:2]
    scores = [i for i in numeric if len(words) == 2 and i > words[1]]
    if not scores:
        raise JaxvecError(f"{path} has no rows of two words and then a score, as `cup mug 8.5`.")
    pairs = []
    for (number, shown), cells in zip(rows.items(), table, strict=True):
        first, second = (cells[i] for i in words)
        score = unicodedata.normalize("NFKC", cells[scores[0]])
        if first and second and _is_number(score):
            pairs.append(Pair(first, second, float(score.replace(",", "."))))
        elif pairs or (first and second and _FAILED_NUMBER.search(score)):  # Else a header.
            raise JaxvecError(f"{path}, line {number}: expected two words and a score: {shown}.")
    return pairs


def read_analogies(path: Path, encoding: str) -> list[list[str]]:
    """Rows of four words, `a b c d` for "a is to b as c is to d". A colon starts a section."""
    rows = _rows(path, encoding, lambda cells: sum(map(bool, cells)) == 4)
    sections = [number for number, cells in rows.items() if cells[0].startswith(":")]
    questions: list[list[str]] = []
    for number, cells in rows.items():
        words = [cell for cell in cells if cell]
        if cells[0].startswith(":"):
            continue
        if len(words) == 4:
            questions.append(words)
        elif questions or (sections and number > sections[0]):
            raise JaxvecError(f"{path}, line {number}: expected four words: {words}.")
    if not questions:
        raise JaxvecError(f"{path} has no rows of four words, as `man king woman queen`.")
    return questions


def _rows(path: Path, encoding: str, fits: Callable[[list[str]], bool]) -> Rows:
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
