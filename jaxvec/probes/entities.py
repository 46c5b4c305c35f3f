"""Named entities: their CoNLL columns, and the spans that tags stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from jaxvec import tables
from jaxvec.errors import JaxvecError
from jaxvec.text.treebank import Sentence

Span = tuple[int, int, str]  # Its first word, the one after its last, and its type.

_PREFIXED = re.compile(r"(?P<prefix>[BIESLU])([-_](?P<kind>\S+))?", re.I)
_SUFFIXED = re.compile(r"(?P<kind>\S+)-(?P<prefix>[BIESLU])")
_HEADER = re.compile(r"(ner[_ ]?)?(tags?|labels?)|ner|entity|class|type", re.I)
_SENTENCE = re.compile(r"sentence:? ?\d+", re.I)
_DOCUMENT = "-DOCSTART-"


def spans(tags: Sequence[str]) -> list[Span]:
    """As conlleval reads IO, IOB1, BIO and BIOES alike: a tag that continues nothing begins."""
    found: list[Span] = []
    before = "O"
    for place, tag in enumerate(tags):
        if tag[0] in "IEL" and before[0] in "BI" and before[2:].lower() == tag[2:].lower():
            found[-1] = found[-1][0], place + 1, found[-1][2]
        elif tag != "O":
            found.append((place, place + 1, tag[2:]))
        before = tag
    return found


def as_bio(tags: Sequence[str]) -> list[str]:
    result = ["O"] * len(tags)
    for start, end, kind in spans(tags):
        result[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return result


def as_bioes(tags: Sequence[str]) -> list[str]:
    result = as_bio(tags)
    for start, end, kind in spans(tags):
        result[end - 1] = f"{'E' if end - start > 1 else 'S'}-{kind}"
    return result


def read(name: str, lines: Iterable[str], tagged: bool = True) -> Iterator[Sentence]:
    """A word comes first, or after a number, and if `tagged` its tag last. Gives BIO."""
    lines = list(lines)
    split = tables.splitter(lines[:500], lambda row: len(row) > 1 and _is_tag(row[-1]))
    rows = [[_DOCUMENT] if _DOCUMENT in line[:12] else split(line) for line in lines]
    starts = _take_sentence_names(rows)
    data = [row for row in rows if row and row[0] != _DOCUMENT]
    ends = Counter(row[-1] for row in data if len(row) > 1 and not _HEADER.fullmatch(row[-1]))
    if tagged and not any(map(_is_tag, ends)):
        raise JaxvecError(f"{name} has no lines of a word and then its tag, as `Paris B-LOC`.")
    width = max(widths := Counter(map(len, data)), key=widths.__getitem__, default=1)
    # Stanford's files have bare types, which are IO.
    named = [row[-1] for row in data if len(row) == width and row[-1] in ends]
    bare = sum(1 if _parts(tag) else -1 for tag in named if tag.upper() != "O") < 0
    numbered = width > 1 + tagged and 10 * sum(row[0].isdecimal() for row in data) > 6 * len(data)
    sentence: list[list[str]] = []
    document = first = 0
    for number, row in enumerate([*rows, []], 1):
        ended = not row or row[0] == _DOCUMENT or (numbered and _parted(sentence, row))
        if (ended or number in starts) and sentence:
            tags = as_bio([_tag(each[-1], bare) for each in sentence]) if tagged else None
            words = [each[numbered] for each in sentence]
            yield Sentence(words, tags, document=document, line=first)
            sentence = []
        document += row[:1] == [_DOCUMENT]
        if not row or row[0] == _DOCUMENT:
            continue
        fits = len(row) == width and (bare or not tagged or _is_tag(row[-1]))
        title = not first and len(row) > 1 and (len(row) != width or _HEADER.fullmatch(row[-1]))
        if (title and number < 6 and not _is_tag(row[-1])) or (row[0][0] == "#" and not fits):
            continue
        if not fits:
            raise JaxvecError(
                f"{name}, line {number}: expected {width} columns as in the other lines, with a "
                f"word and then a tag such as O, B-PER or I-PER, not {lines[number - 1]!r:.60}."
            )
        first = first if sentence else number
        sentence.append(row)


def _take_sentence_names(rows: list[list[str]]) -> set[int]:
    """Removes first cells such as `Sentence: 7`, and gives the lines on which they change."""
    starts, last = set(), ""
    for number, row in enumerate(rows, 1):
        if len(row) > 2 and _SENTENCE.fullmatch(row[0]) and (name := row.pop(0)) != last:
            starts.add(number)
            last = name
    return starts


def _parted(sentence: list[list[str]], row: list[str]) -> bool:
    """Whether the numbers before the words end a sentence: they restart, or are its id."""
    if not sentence or not row[0].isdecimal():
        return False
    numbers = [(len(each[0]), each[0]) for each in (sentence[0], sentence[-1], row)]
    shared = len(sentence) > 1 and numbers[0] == numbers[1]
    return numbers[2] < numbers[1] or (shared and numbers[2] != numbers[1])


def _parts(tag: str) -> re.Match | None:
    return _PREFIXED.fullmatch(tag) or _SUFFIXED.fullmatch(tag)


def _is_tag(cell: str) -> bool:
    return cell.upper() == "O" or bool(_parts(cell))


def _tag(given: str, bare: bool) -> str:
    if given.upper() == "O":
        return "O"
    parts = None if bare else _parts(given)
    return f"{parts['prefix'].upper()}-{parts['kind'] or 'ENTITY'}" if parts else f"I-{given}"


def written(sentence: Sentence) -> str:
    assert sentence.labels is not None
    return "".join(map("{}\t{}\n".format, sentence.words, sentence.labels)) + "\n"
