"""Reads evaluation files as they are published and as spreadsheets save them."""

import re
import unicodedata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.tables import rows_of

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,2})?")
_FAILED_NUMBER = re.compile(r"\d[.,]\d|^(#.*|nan|n/?a|null|none|-?inf(inity)?|[-?]*)$", re.I)

_COLUMN_NAME = re.compile(r"(word|term)[ _]?\w{1,5}|target|expected|answer", re.I)

NAMED_URL = "https://raw.githubusercontent.com/piskvorky/gensim/4.4.0/gensim/test/test_data/"
NAMED = {
    "wordsim353": (
        "wordsim353.tsv",
        "f92a022fc2537793a15bc3a8c162ebcd74990e033a228bb6388cb71e4c0b1e1d",
    ),
    "simlex999": (
        "simlex999.txt",
        "d5e0501971478a511430ee880bd0121e94ac701ba86d90544d83e6d2ba3db05d",
    ),
    "google": (
        "questions-words.txt",
        "8c29b3332afc46f3fb8be04cb5297bf96f39aa7131272dff57869b4485b22a36",
    ),
}


class Question(NamedTuple):
    words: tuple[str, ...]
    section: str


class Pair(NamedTuple):
    first: str
    second: str
    score: float


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell)))


def _is_running(cells: list[str]) -> bool:
    return all(each.isdecimal() and len(each) < 20 for each in cells) and all(
        int(a) < int(b) for a, b in pairwise(cells)
    )


def read_pairs(path: Path, encoding: str) -> list[Pair]:
    """Rows of two words or sentences and a score: the first column of numbers after them."""
    rows = rows_of(path, encoding, lambda cells: len(cells) > 2 and any(map(_is_number, cells)))
    width = max(map(len, rows.values()), default=0)
    table = [cells + [""] * (width - len(cells)) for cells in rows.values()]
    filled = [i for i in range(width) if 2 * sum(bool(cells[i]) for cells in table) > len(table)]
    numeric = [i for i in filled if 2 * sum(_is_number(c[i]) for c in table) > len(table)]
    text = [i for i in filled if i not in numeric]
    if len(text) > 2 and all(re.fullmatch(r"\S*\d", cells[text[0]]) for cells in table[1:]):
        text = text[1:]  # Labels such as q17.
    # A column of tags has fewer distinct cells than one of words. Item ids are numbers too.
    varied = sorted(text, key=lambda i: -len({cells[i] for cells in table}))
    words = sorted(varied[:2]) if len(text) >= 2 else filled[:2]
    scores = [i for i in numeric if len(words) == 2 and i > words[1]]
    if not scores and len(text) >= 2:  # As in the STS benchmark. A running number is no score.
        scores = [i for i in numeric if not _is_running([c[i] for c in table[1:]])][-1:]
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


def read_analogies(path: Path, encoding: str) -> list[Question]:
    """Rows of four words, `a b c d` for "a is to b as c is to d". A colon starts a section."""
    rows = rows_of(path, encoding, lambda cells: sum(map(bool, cells)) == 4)
    titles = next((number for number, cells in rows.items() if cells[0].startswith(":")), 0)
    questions: list[Question] = []
    section = ""
    for number, cells in rows.items():
        words = [cell for cell in cells if cell]
        if cells[0].startswith(":"):
            section = " ".join(words)[1:].strip()
        elif not questions and all(map(_COLUMN_NAME.fullmatch, words)):
            continue
        elif len(words) == 4:
            questions.append(Question(tuple(words), section))
        elif questions or 0 < titles < number:
            raise JaxvecError(f"{path}, line {number}: expected four words: {words}.")
    if not questions:
        raise JaxvecError(f"{path} has no rows of four words, as `man king woman queen`.")
    return questions


def located(name: str) -> Path:
    """A file, or else a standard set, which is downloaded on first use."""
    if (path := files.path_of(name)).exists() or name.lower() not in NAMED:
        return path
    file, checksum = NAMED[name.lower()]
    return files.downloaded(name, NAMED_URL + file, f"sha256:{checksum}")
