"""Named entities: their CoNLL columns, and the spans that tags stand for."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from jaxvec import tables
from jaxvec.errors import JaxvecError
from jaxvec.text.treebank import Sentence

Span = tuple[int, int, str]  # Its first word, the one after its last, and its type.

_PREFIXED = re.compile(r"[BIESLU]-\S+|O", re.I)
_DOCUMENT = "-DOCSTART-"


def spans(tags: Sequence[str]) -> list[Span]:
    """As conlleval reads IO, IOB1, BIO and BIOES alike: a tag that continues nothing begins."""
    found: list[Span] = []
    before = "O"
    for place, tag in enumerate(tags):
        if tag[0] in "IEL" and before[0] in "BI" and before[2:] == tag[2:]:
            found[-1] = found[-1][0], place + 1, tag[2:]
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
    """A word in the first column and, if `tagged`, its tag in the last. Gives BIO."""
    lines = list(lines)
    split = tables.splitter(lines[:500], lambda row: len(row) > 1 and row[-1].upper() == "O")
    rows = [[_DOCUMENT] if _DOCUMENT in line[:12] else split(line) for line in lines]
    # Stanford's files have bare types, which are IO.
    bare = not any(_PREFIXED.fullmatch(row[-1]) and "-" in row[-1] for row in rows if row)
    widths = Counter(len(row) for row in rows if row[1:] and row[-1].upper() == "O")
    if tagged and not widths and bare:
        raise JaxvecError(f"{name} has no lines of a word and then its tag, as `Paris B-LOC`.")

    def fits(row: list[str]) -> bool:
        if not tagged:
            return row[0] != "#" or len(row) < 3
        return len(row) > 1 and (len(row) in widths if bare else bool(_PREFIXED.fullmatch(row[-1])))

    document, begun = 0, False
    for _, block in groupby(
        enumerate(rows, 1), lambda pair: bool(pair[1]) and pair[1][0] != _DOCUMENT
    ):
        kept = []
        for number, row in block:
            if not row or row[0] == _DOCUMENT:
                document += bool(row)
            elif fits(row):
                kept.append((number, row))
            elif (begun or kept or len(row) == 1 or number > 5) and row[0][0] != "#":
                raise JaxvecError(
                    f"{name}, line {number}: expected a word and then a tag such as O, B-PER or "
                    f"I-PER, not {lines[number - 1]!r:.60}."
                )
        if kept:
            begun = True
            yield _sentence([row for _, row in kept], tagged)._replace(
                document=document, line=kept[0][0]
            )


def _sentence(rows: list[list[str]], tagged: bool) -> Sentence:
    numbered = all(len(row) > 1 + tagged and row[0] == str(n) for n, row in enumerate(rows, 1))
    words = [row[numbered and (len(rows) > 1 or not tagged or len(rows[0]) == 3)] for row in rows]
    if not tagged:
        return Sentence(words)
    tags = (row[-1] for row in rows)
    tags = (t[0].upper() + t[1:] if _PREFIXED.fullmatch(t) else f"I-{t}" for t in tags)
    return Sentence(words, as_bio(list(tags)))


def written(sentence: Sentence) -> str:
    assert sentence.labels is not None
    return "".join(map("{}\t{}\n".format, sentence.words, sentence.labels)) + "\n"
