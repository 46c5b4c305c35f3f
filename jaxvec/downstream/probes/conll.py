"""Reads named entities from CoNLL columns: a word on each line, with its tag."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from jaxvec._io import delimited
from jaxvec._io.columns import Say, Table, narrowed
from jaxvec._io.delimited import Row, is_number, is_whole
from jaxvec._io.headers import Role
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes.entities import as_bio
from jaxvec.errors import JaxvecError

_WORDS = Role("the words", "text_column", r"(word|token|form|char|character)s?|text")
_TAGS = Role(
    "the tags",
    "label_column",
    r"((ner?|bio|iob2?|entity|gold) ?)?(tag|label)s?|ner?|bio|iob2?|entity|entities|class|type",
)

_PREFIXED = re.compile(r"(?P<prefix>[BIMESLUW])([-_](?P<kind>\S+))?", re.I)
_SUFFIXED = re.compile(r"(?P<kind>\S+)[-_](?P<prefix>[BIMESLUW])")
_AS_BIOES = {"M": "I", "L": "E", "U": "S", "W": "S"}  # From BMES, BILOU and BMEWO.
_CHUNK = re.compile(r"[BIES]-(NP|VP|PP|ADVP|ADJP|SBAR|PRT|[NVP]C)")  # A phrase, and no entity.
_NUMBERED = re.compile(r"(?i:sent\w*:? ?)?[\w.#-]*\d")
_SENTENCE = re.compile(
    r"(sentence|sent|s|doc|document)[ _]?(#|id|idx|no|num|number)|sentence", re.I
)
_DOCUMENT = "-DOCSTART-"


def read(
    name: str,
    lines: Iterable[str],
    tagged: bool = True,
    text_column: str | int | None = None,
    label_column: str | int | None = None,
    say: Say = lambda text: None,
) -> Iterator[Sentence]:
    """The sentences, with their tags as BIO if they are `tagged`."""
    roles = _WORDS._replace(given=text_column), _TAGS._replace(given=label_column)
    table, documents = _table(name, lines, tagged, roles)
    tagging = [place for place in table.places() if _holds_tags(table, place)]
    tags = table.choose(roles[1], _entity_columns(table, tagging)) if tagged else []
    words = table.choose(roles[0], _word_columns(table, tags + tagging), tags)
    if not words or (tagged and not (tags and _holds_tags(table, tags[0]))):
        raise JaxvecError(f"{name} has no lines of a word and its tag, as `Paris B-LOC`.")
    say(table.describe({roles[0]: words, **({roles[1]: tags} if tagged else {})}))

    bare = bool(tags) and _has_bare_types(table.columns[tags[0]])
    starts = _sentence_starts(table, set(range(table.width)) - {*words, *tagging})
    sentence: list[Row] = []
    document = 0
    for row in *table.rows, Row(0, []):
        if sentence and (not row.cells or row.number in starts):
            own = as_bio([_tag(cells[tags[0]], bare) for _, cells in sentence]) if tags else None
            spelled = [cells[words[0]] for _, cells in sentence]
            yield Sentence(spelled, own, document=document, line=sentence[0].number)
            sentence = []
        document += row.number in documents
        if not (cells := row.cells):
            continue
        whole = delimited.width(cells) <= table.width <= len(cells) and cells[words[0]]
        if whole and all(
            _is_tag(cells[place]) or (bare and _is_type(cells[place])) for place in tags
        ):
            sentence.append(row)
        elif not cells[0].startswith("#"):
            raise JaxvecError(
                f"{name}, line {row.number}: expected {table.width} columns as in the other lines, "
                f"with a word and a tag such as O, B-PER or I-PER, not {cells!r:.80}."
            )


def _table(
    name: str, lines: Iterable[str], tagged: bool, roles: Sequence[Role]
) -> tuple[Table, set[int]]:
    """Also gives the lines that start a document, which are empty rows in the table."""

    def merit(sample: list[list[str]]) -> int:
        several = [cells for cells in sample if sum(map(bool, cells)) > 1]
        if not tagged:  # There may be only one column.
            return max(0, 2 * len(several) - len(sample))
        return sum(any(map(_is_tag, cells)) for cells in several)

    rows = list(delimited.rows(lines, merit))
    documents = {number for number, cells in rows if any(_DOCUMENT in each for each in cells[:3])}
    rows = [Row(row.number, []) if row.number in documents else row for row in rows]
    ends = Counter(cells[delimited.width(cells) - 1] for _, cells in rows if cells)
    bare = not any(_parts(end) for end in ends if len(end) > 2)

    def is_data(cells: list[str]) -> bool:
        end = cells[delimited.width(cells) - 1]
        return not tagged or any(map(_is_tag, cells)) or (bare and (ends[end] > 1 or end.isupper()))

    return Table.of(name, rows, roles, is_data, 1 + tagged), documents


def _holds_tags(table: Table, place: int) -> bool:
    """Stanford's files have bare types beside `O`."""
    return table.mostly(place, _is_tag) or table.mostly(place, lambda cell: cell == "O", 0.2)


def _entity_columns(table: Table, tagging: list[int]) -> list[int]:
    """Chunks and the bounds of words are tagged in the same way, and a column may be all `O`."""
    return narrowed(
        tagging,
        lambda place: table.mostly(place, lambda cell: cell.upper() != "O", 0),
        lambda place: not table.mostly(place, _CHUNK.fullmatch, 0.1),
        lambda place: table.mostly(place, lambda cell: len(cell) > 1 or cell.upper() == "O", 0),
    )


def _word_columns(table: Table, tagging: list[int]) -> list[int]:
    """Not numbers, ids, parts of speech or other features, nor the lemmas beside the words."""
    places = narrowed(
        table.places() or range(table.width),
        lambda place: place not in tagging,
        lambda place: (
            not table.mostly(place, lambda x: is_number(x) or _NUMBERED.fullmatch(x), 0.9)
        ),
    )
    most = max(map(table.distinct, places), default=0)
    places = narrowed(
        places,
        lambda place: 2 * table.distinct(place) > most,
        lambda place: table.mostly(
            place, lambda cell: cell != cell.upper() or not cell.isascii(), 0
        ),
    )

    places.sort(key=table.distinct, reverse=True)  # Words have more spellings than their lemmas.

    def respells_first(place: int) -> bool:
        pairs = zip(table.columns[places[0]], table.columns[place], strict=True)
        return 2 * sum(a[:2].lower() == b[:2].lower() for a, b in pairs) > len(table.columns[place])

    return sorted(places[:1] + [place for place in places[1:] if not respells_first(place)])


def _sentence_starts(table: Table, others: Iterable[int]) -> set[int]:
    """The lines at which the words' numbers start again, or the sentence's id changes."""
    starts = set()
    for place in others:
        named = table.header and _SENTENCE.fullmatch(table.header[place])
        rows = [row for row in table.rows if len(row.cells) >= table.width and row.cells[place]]
        if not rows or not (named or _NUMBERED.fullmatch(rows[0].cells[place])):
            continue
        steps = [(a.cells[place], b.cells[place], b.number) for a, b in pairwise(rows)]
        numbers = [(int(a), int(b), line) for a, b, line in steps if is_whole(a) and is_whole(b)]
        changes = [(b, line) for a, b, line in steps if a != b]
        sparse = not table.mostly(place, bool)  # Only a sentence's first word has its id.
        if not sparse and 2 * sum(b == a + 1 for a, b, _ in numbers) > len(steps):
            starts |= {line for a, b, line in numbers if b <= min(a, 1)}
        elif named or (
            (sparse or 2 * len(changes) < len(steps))
            and _never_return(rows[0].cells[place], changes)
        ):
            starts |= {line for _, line in changes}
    return starts


def _never_return(first: str, changes: Sequence[tuple[str, int]]) -> bool:
    """Ids go on, at least within a document. A feature soon comes back to one of its few values."""
    values = [first, *(value for value, _ in changes)]
    return 4 * sum(a == b for a, b in zip(values, values[2:], strict=False)) < len(values)


def _parts(tag: str) -> re.Match | None:
    return _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)


def _is_tag(cell: str) -> bool:
    return cell.upper() == "O" or bool(_parts(cell))


def _is_type(cell: str) -> bool:
    """One that starts like `X-` belongs to a scheme that we do not know."""
    return bool(cell) and not re.match(r"[A-Za-z][-_.:]\w\w", cell)


def _has_bare_types(column: Sequence[str]) -> bool:
    return sum(1 if _parts(tag) else -1 for tag in column if tag.upper() != "O") < 0


def _tag(given: str, bare: bool) -> str:
    if given.upper() == "O":
        return "O"
    if bare or not (parts := _parts(given)):
        return f"I-{given}"
    prefix = parts["prefix"].upper()
    return f"{_AS_BIOES.get(prefix, prefix)}-{parts['kind'] or 'ENTITY'}"
