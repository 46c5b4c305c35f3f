"""Reads evaluation files as they are published and as spreadsheets save them."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jaxvec._io import delimited, files
from jaxvec._io.columns import Say, Table, is_running, narrowed
from jaxvec._io.delimited import is_number, is_whole
from jaxvec._io.headers import Role
from jaxvec.config.runtime import ColumnOptions
from jaxvec.errors import JaxvecError

_ITEM = "word|w|term|item|concept|sentence|sent|s|text|phrase|product"
_PAIR = Role(
    "the pair", "word_columns", rf"({_ITEM}) ?([12]|[ab]|one|two)|(first|second)( word)?", 2
)
_SCORE = Role(
    "the score",
    "score_column",
    r"(human|gold|mean|average|avg|similarity|relatedness|sim|lex ?999|score|rating|label|"
    r"judge?ment|[ ()])+",
)
_ANSWER = "target|expected|answer"
_QUESTION = Role(
    "the question",
    "word_columns",
    rf"(word|term|w) ?(\d|[a-d]|one|two|three|four)|[a-d]|{_ANSWER}",
    4,
)
_NO_SCORE = re.compile(
    r"(.*[ _(])?(sd|std|stdev|var|variance|n|count|raters|annotators|q?id\d?)([ _()].*)?", re.I
)
_FAILED_NUMBER = re.compile(r"\d[.,]\d|^(#[a-z]\S*|nan|n/?a|null|none|-?inf(inity)?|[-?]*)$", re.I)
_LABEL = re.compile(r"\S*\d")  # Of a row, as q17.
_ID = re.compile(r"0\d+|(19|20)\d\d")  # A number with leading zeros, or a year.
_ORDINALS = _ANSWER, r"(4|(?<![rn])d|four)$", "(3|c|three)$", "(2|b|two)$|second"  # Last first.
_ALL_FOUND = ColumnOptions()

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


def read_pairs(
    path: Path,
    encoding: str,
    given: ColumnOptions = _ALL_FOUND,
    say: Say = lambda text: None,
    sentences: bool = False,
) -> list[Pair]:
    """Rows of two words, or of two `sentences`, and their score."""

    def fits(cells: list[str]) -> bool:
        return len(cells) > 2 and any(map(is_number, cells))

    def is_data(cells: list[str]) -> bool:
        failed = all(map(_FAILED_NUMBER.search, cells[2:]))
        return not delimited.is_comment(cells) and (failed or any(map(is_number, cells)))

    pair, score = _with_flag(_PAIR, given), _SCORE._replace(given=given.score_column)
    rows = delimited.rows_in(path, encoding, delimited.counting(fits), multiline=True)
    # A comment near the top may be the header.
    rows = rows[:8] + [row for row in rows[8:] if not _is_remark(row.cells, fits(row.cells))]
    table = Table.of(str(path), rows, [pair, score], is_data, 3)
    kept = [row for row in table.rows if not _is_remark(row.cells, fits(row.cells))]
    table = Table(table.name, table.header, kept, table.width)
    named = table.named(score)
    words = table.choose(pair, _word_columns(table, 2, named if len(named) == 1 else [], sentences))
    if not words or not (scores := table.choose(score, _score_columns(table, words), words)):
        raise JaxvecError(f"{path} has no rows of two words and a score, as `cup mug 8.5`.")
    words = _in_order(table, pair, words)
    say(table.describe({pair: words, score: scores}))
    pairs = []
    for number, cells in table.rows:
        first, second, value = (cells[p] if p < len(cells) else "" for p in words + scores)
        # Between commas, a decimal comma makes two cells of a score.
        split = scores[0] + 1 == table.width < len(cells) and is_whole(cells[table.width])
        if not first or not second or not is_number(value) or split:
            raise JaxvecError(f"{path}, line {number}: expected two words and a score: {cells}.")
        pairs.append(Pair(first, second, _value(value)))
    return pairs


def read_analogies(
    path: Path, encoding: str, given: ColumnOptions = _ALL_FOUND, say: Say = lambda text: None
) -> list[Question]:
    """Rows of four words, `a b c d` for "a is to b as c is to d". A colon starts a section."""

    def fits(cells: list[str]) -> bool:
        return sum(map(bool, cells)) >= 4

    role, rows, sections, section = _with_flag(_QUESTION, given), [], {}, None
    for row in delimited.rows_in(path, encoding, delimited.counting(fits)):
        if row.cells[0].startswith(":"):
            section = " ".join(filter(None, row.cells))[1:].strip()
        elif not _is_remark(row.cells, fits(row.cells)):
            rows.append(row)
            sections[row.number] = section
    sectioned = [row for row in rows if sections[row.number] is not None]

    def is_data(cells: list[str]) -> bool:
        """A lone row above the first section is a title, even if it has four words."""
        own = [cell.lower() for cell in cells if cell]
        if sectioned and sum(fits(row.cells) for row in rows[: -len(sectioned)]) < 2:
            return any(cells is row.cells for row in sectioned[:1])
        lettered = max(map(len, own + rows[-1].cells)) == 1
        return sum(map(role.matches, own)) < 4 or lettered

    table = Table.of(str(path), rows, [role], is_data, 4)
    if not (places := table.choose(role, _word_columns(table, 4))):
        raise JaxvecError(f"{path} has no rows of four words, as `man king woman queen`.")
    places = _in_order(table, role, places)
    say(table.describe({role: places}))
    questions = []
    for number, cells in sorted(dict(table.rows + sectioned).items()):
        words = tuple(cells[place] for place in places if place < len(cells) and cells[place])
        if len(words) < 4 or delimited.width(cells) > table.width:
            raise JaxvecError(f"{path}, line {number}: expected four words: {cells}.")
        questions.append(Question(words, sections[number] or ""))
    return questions


def _with_flag(role: Role, given: ColumnOptions) -> Role:
    """--word_columns is for the pairs if it names two, and for the analogies if it names four."""
    count = len((given.word_columns or "").split(","))
    return role._replace(given=given.word_columns if count == role.size else None)


def _in_order(table: Table, role: Role, places: list[int]) -> list[int]:
    """As the header numbers them, unless the flag has given an order."""
    if role.given or not table.header or not all(role.matches(table.header[p]) for p in places):
        return places
    names = [name.lower() for name in table.header]
    ranks = {p: [bool(re.search(each, names[p])) for each in _ORDINALS] for p in places}
    return sorted(places, key=ranks.__getitem__)


def _is_remark(cells: list[str], fits: bool) -> bool:
    return delimited.is_comment(cells) or (cells[0].startswith("#") and not fits)


def _value(cell: str) -> float:
    return float(unicodedata.normalize("NFKC", cell).replace(",", "."))


def _word_columns(
    table: Table, count: int, taken: Sequence[int] = (), sentences: bool = False
) -> list[int]:
    """Those of text that are no ids or tags. Where there are too few, items are whole numbers."""
    places = [place for place in table.places() if place not in taken]
    text = [place for place in places if not table.mostly(place, is_number)]
    if len(text) < count:
        whole = [p for p in places if p in text or all(map(is_whole, table.columns[p]))]
        # With only a score beside them, the items come first.
        return whole[:count] if len(places) + len(taken) <= count + 1 and count == 2 else whole
    rows, varied = len(table.columns[0]), sorted(map(table.distinct, text))[-count]
    tags = [place for place in text if table.distinct(place) <= max(1, varied / 10)]
    # Text beyond the score is a remark on the pair, unless there are only tags before it.
    numbers = [place for place in table.places() if place not in text and place > text[count - 1]]
    leading = not sentences and numbers and not set(text[:count]) <= set(tags)
    return narrowed(
        text,
        lambda p: not leading or p < numbers[0],
        lambda p: table.distinct(p) < rows or not table.mostly(p, _LABEL.fullmatch, 0.9),
        lambda p: p not in tags,
        lambda p: table.mostly(p, lambda cell: " " in cell) == sentences,
        lambda p: not table.mostly(p, re.compile("[A-Za-z]").fullmatch, 0.9),
        least=count,
    )


def _score_columns(table: Table, words: Sequence[int]) -> list[int]:
    """Those of numbers that do not count or name the rows. A mean of ratings wins."""
    names = table.header or [""] * table.width
    places = narrowed(
        [p for p in table.places() if p not in words and table.mostly(p, is_number)],
        lambda place: not _NO_SCORE.fullmatch(names[place]),
        lambda place: (
            not is_running(table.columns[place]) or (place > words[0] and len(table.rows) < 11)
        ),
        lambda place: not table.mostly(place, _ID.fullmatch),
    )

    def is_mean(place: int) -> bool:
        """Of the numbers after it, of which rows may have more or fewer."""
        rows = ([_value(x) for x in cells[place:] if is_number(x)] for _, cells in table.rows[:200])
        near = [len(x) > 3 and abs(x[0] - sum(x[1:]) / len(x[1:])) < 0.011 for x in rows]
        return sum(near) > 0.7 * len(near)

    return narrowed(places, is_mean)


def located(name: str) -> Path:
    """A file, or else a standard set, which is downloaded on first use."""
    path = files.path_of(name)
    if name.lower() not in NAMED or (path.exists() and not path.is_dir()):
        return path
    file, checksum = NAMED[name.lower()]
    return files.downloaded(name, NAMED_URL + file, f"sha256:{checksum}")
