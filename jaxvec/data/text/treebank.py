"""Annotated sentences, and CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jaxvec.errors import JaxvecError

SUFFIX = ".conllu"
_NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # A multiword token or an empty node.
_COLUMNS = 10
_FORM, _UPOS, _HEAD, _DEPREL, _DEPS = 1, 3, 6, 7, 8


class Sentence(NamedTuple):
    """What is not known is None."""

    words: Any  # A list of strings; for a classifier, the text as one string.
    labels: Sequence[str] | None = None  # Each word's entity tag, or the text's one class.
    tags: Sequence[str] | None = None  # Parts of speech.
    heads: Sequence[int] | None = None  # Counted from 1; 0 is the root.
    relations: Sequence[str] | None = None  # To the heads.
    document: int = 0
    line: int = 0  # Where it starts in its file.
    source: Sequence[str] = ()  # Its lines of CoNLL-U.


def read(name: str, lines: Iterable[str], needed: Sequence[str] = ()) -> Iterator[Sentence]:
    """`needed` are the fields of `Sentence` that every word must have."""
    source: list[str] = []
    rows: list[list[str]] = []
    document = sentences = number = 0

    def finished() -> Sentence:
        return _sentence(name, number - len(source), source, rows, needed, document)

    for number, line in enumerate(_ended(lines), 1):
        comment = line.startswith("#")
        cells = [] if comment else _cells(line)
        blank = not comment and not cells
        if rows and (blank or cells[:1] == ["1"] or line.startswith("# sent_id")):
            yield finished()
            source, rows, sentences = [], [], sentences + 1
        if blank:
            source = []
            continue
        document += line.startswith("# newdoc")
        if cells and not _NO_WORD.fullmatch(cells[0]):
            if not (sentences or rows or cells[0].isdecimal()):
                source = []  # A title or a header.
                continue
            if len(cells) != _COLUMNS or cells[0] != str(len(rows) + 1):
                raise JaxvecError(
                    f"{name}, line {number}: expected word {len(rows) + 1} of a sentence, in the "
                    f"{_COLUMNS} columns of CoNLL-U, not {line!r:.80}."
                )
            rows.append(cells)
        source.append(line)
    if not sentences:
        raise JaxvecError(f"{name} holds no sentence in CoNLL-U, which has {_COLUMNS} columns.")


def _ended(lines: Iterable[str]) -> Iterator[str]:
    yield from lines
    yield ""


def _cells(line: str) -> list[str]:
    """A form may hold spaces, so they separate only where an editor has replaced the tabs."""
    line = line.strip()
    return line.split("\t") if "\t" in line else line.split()


def _word_places(source: Sequence[str]) -> list[int]:
    return [place for place, line in enumerate(source) if _cells(line)[0].isdecimal()]


def _sentence(
    name: str,
    line: int,
    source: list[str],
    rows: list[list[str]],
    needed: Sequence[str],
    document: int,
) -> Sentence:
    def refuse(word: int, reason: str) -> JaxvecError:
        return JaxvecError(f"{name}, line {line + _word_places(source)[word]}: {reason}.")

    columns = list(zip(*rows, strict=True))
    fields: dict[str, Any] = {}
    for field, column, title in (
        ("relations", _DEPREL, "DEPREL"),
        ("tags", _UPOS, "UPOS"),
        ("heads", _HEAD, "HEAD"),
    ):
        cells = list(map(str.strip, columns[column]))
        if "_" not in cells and "" not in cells:
            fields[field] = cells
        elif field in needed:
            word = next(place for place, cell in enumerate(cells) if cell in "_")
            raise refuse(word, f"this word has no {title}, and that is needed here")
    for word, head in enumerate(heads := fields.get("heads", [])):
        heads[word] = int(head) if head.isdecimal() and len(head) < 10 else -1
        if not 0 <= heads[word] <= len(rows) or heads[word] == word + 1:
            raise refuse(word, f"HEAD must be 0 or another word's number, not {head!r:.20}")
    words = list(map(str.strip, columns[_FORM]))
    return Sentence(words, **fields, document=document, line=line, source=source)


def written(sentence: Sentence) -> str:
    """With all that its source has besides, but for the enhanced graph of a tree that changed."""
    plain = [f"{n}\t{word}" + "\t_" * (_COLUMNS - 2) for n, word in enumerate(sentence.words, 1)]
    lines = list(sentence.source or plain)
    fields = {_UPOS: sentence.tags, _HEAD: sentence.heads, _DEPREL: sentence.relations}
    for word, place in enumerate(_word_places(lines)):
        cells = _cells(lines[place])
        arc = cells[_HEAD:_DEPS]
        for column, values in fields.items():
            cells[column] = str(values[word]) if values else cells[column]
        cells[_DEPS] = cells[_DEPS] if cells[_HEAD:_DEPS] == arc else "_"
        lines[place] = "\t".join(cells)
    return "\n".join(lines) + "\n\n"
