"""Labelled text: a table with a column of each, fastText's lines, or a file or folder a class."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from jaxvec._io import delimited, files
from jaxvec._io.columns import Say, Table, is_running, narrowed
from jaxvec._io.delimited import is_number
from jaxvec._io.headers import Role
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.errors import JaxvecError

_LABEL = Role(
    "the label",
    "label_column",
    r"(label|class|category)(s| id| index| idx)?|sentiment|polarity|target|topic|y",
)
_TEXT = Role(
    "the text",
    "text_column",
    r"(?!label|class|category)(\w+ )?text|"
    r"sentence|review|content|document|body|tweet|message|question",
)
_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,)?(?!\S)")
_NO_CLASS = re.compile(r"train(ing)?|dev|valid(ation)?|test|txt|gz|bz2|xz", re.I)
_TABLES = {".csv", ".tsv", ".tab"}


def read(parts: Sequence[Sequence[Path]], options: ProbeOptions, say: Say) -> list[list[Sentence]]:
    """The examples in each list of files. Classes are named over all lists, so that they agree."""
    found: list[list[Sentence]] = [[] for _ in parts]
    classes: list[tuple[list[Sentence], list[str], str]] = []
    for own, paths in zip(found, parts, strict=True):
        folders = {path.parent for path in paths}
        # Files beside the classes' folders, such as a README, are no examples.
        folders -= {above for folder in folders for above in folder.parents}
        paths = [path for path in paths if path.parent in folders]
        whole = 1 < len(folders) < len(paths)  # Each file is then one text.
        for path in paths:
            text = "".join(files.read_text(path, options.encoding))
            if text.lstrip().startswith('{"'):
                raise JaxvecError(f"{path} is JSON. Save its labels and texts as CSV or TSV.")
            lines = [line.strip() for line in text.split("\n") if line.strip()]
            if 2 * sum(bool(_FASTTEXT.search(line)) for line in lines[:100]) > len(lines[:100]):
                own += _of_fasttext(path, text)
            elif len(paths) == 1 or (not whole and _is_table(path, lines)):
                own += _of_table(path, text, options, say)
            elif len(folders) == 1:
                classes.append((own, lines, path.name))
            else:
                classes.append((own, [" ".join(lines)] if whole else lines, path.parent.name))
    names = _class_names([name for *_, name in classes])
    for own, lines, name in classes:
        own += (Sentence(line, [names[name]]) for line in lines)
    return found


def _is_table(path: Path, lines: list[str]) -> bool:
    tabbed = bool(lines) and all("\t" in line for line in lines)
    return tabbed or bool(_TABLES & {*map(str.lower, path.suffixes)})


def _class_names(names: list[str]) -> dict[str, str]:
    """`train.pos`, `test.pos` and `pos_12.txt` all hold the class `pos`."""
    parts = {}
    for name in names:
        own = [part for part in re.split(r"[._\- ]", name) if not _NO_CLASS.fullmatch(part)]
        parts[name] = own or [name]
    for numbers in False, True:  # Numbers go unless they are all that tells the classes apart.
        kept = {n: [x for x in own if numbers or not x.isdecimal()] for n, own in parts.items()}
        if len(set(map(tuple, kept.values()))) > 1:
            break
    shared = min([shared_start(kept.values())] + [len(x) - 1 for x in kept.values()])
    return {name: "_".join(own[max(0, shared) :]) or name for name, own in kept.items()}


def shared_start(names: Iterable[Sequence[str]]) -> int:
    """How many leading characters or parts they all have."""
    return len([*takewhile(lambda each: len(set(each)) == 1, zip(*names, strict=False))])


def _of_fasttext(path: Path, text: str) -> Iterator[Sentence]:
    """Lines of words, one of which is `__label__` and the class."""
    for number, line in enumerate(text.split("\n"), 1):
        if len(labels := set(_FASTTEXT.findall(line))) == 1:
            yield Sentence(_FASTTEXT.sub("", line).strip(), list(labels), line=number)
        elif line.strip():
            raise JaxvecError(
                f"{path}, line {number}: expected one __label__, and found {len(labels)}. The "
                "classifier gives each text one class."
            )


def _of_table(path: Path, content: str, options: ProbeOptions, say: Say) -> Iterator[Sentence]:
    roles = _LABEL._replace(given=options.label_column), _TEXT._replace(given=options.text_column)
    table = _table(path, content, roles)
    named = table.named(roles[0])
    texts = table.choose(roles[1], _text_columns(table, named if len(named) == 1 else []))
    labels = table.choose(roles[0], _label_columns(table, texts), texts)
    if len(table.rows) < 2 or not texts or not labels:
        raise JaxvecError(
            f"{path} has no rows of a label and a text, separated by tabs or commas. For a file "
            "of each class, repeat the flag or give a quoted glob."
        )
    (label,), (text,), rows = labels, texts, len(table.columns[0])
    if rows > 20 and 2 * table.distinct(label) > rows:
        raise JaxvecError(
            f"{path} has {table.distinct(label):,} different labels in {rows:,} rows of column "
            f"{label + 1}, so those are no classes. Give a file with labels, or --label_column."
        )
    say(table.describe({roles[0]: labels, roles[1]: texts}))
    for line, cells in table.rows:
        if not delimited.width(cells) <= table.width <= len(cells) or not cells[label]:
            raise JaxvecError(
                f"{path}, line {line}: expected {table.width} cells with a label in cell "
                f"{label + 1}, not {cells!r:.80}. A text that holds the separator needs quotes."
            )
        yield Sentence(cells[text], [" ".join(cells[label].split())], line=line)


def _table(path: Path, content: str, roles: Sequence[Role]) -> Table:
    def merit(sample: list[list[str]]) -> int:
        """The right way to split it is that under which most rows share a cell: their label."""
        width = delimited.usual_width(sample)
        usual = [cells[:width] for cells in sample if delimited.width(cells) == width]
        columns = [Counter(filter(None, column)) for column in zip(*usual, strict=True)]
        shared = max((sum(n for n in each.values() if n > 1) for each in columns), default=0)
        return shared + len(usual)

    found = delimited.rows(content.split("\n"), merit, multiline=True, spaces=False)
    rows = [row for row in found if row.cells]
    plain = Table(str(path), None, rows, delimited.usual_width(row.cells for row in rows))
    seen = [Counter(map(str.lower, column)) for column in plain.columns]

    def is_data(cells: list[str]) -> bool:
        """A heading is short, no cell of it recurs, and it is a usual name or unlike its column."""
        own = list(enumerate(cells[: plain.width]))
        if any(cell and (seen[place][cell.lower()] > 1) for place, cell in own):
            return True
        unlike = any(
            (plain.mostly(place, is_number) and not is_number(cell))
            or (
                " " not in cell
                and plain.mostly(place, lambda other: " " in other or len(other) > 29)
            )
            for place, cell in own
        )
        # Where every other label recurs, one that does not is the name of the column.
        unlike |= any(
            len(column) - 1 <= len(rows) / 2
            and [*column.values()].count(1) == 1
            and (" " not in "".join(cells) or " " in cells[place])
            for place, column in enumerate(seen)
        )
        named = any(role.matches(cell) for role in roles for cell in cells)
        return max(map(len, cells)) >= 30 or not (named or unlike)

    return Table.of(str(path), rows, roles, is_data)


def _is_varied(table: Table, place: int) -> bool:
    return 2 * table.distinct(place) > len(table.columns[place])


def _text_columns(table: Table, taken: Sequence[int]) -> list[int]:
    """Those of several words that are no times and differ from row to row, or else the longest."""
    places = [place for place in table.places() if place not in taken]
    places = narrowed(places, lambda p: table.mostly(p, re.compile(r"[^\W\d_]").search))
    places = narrowed(places, lambda p: not table.mostly(p, re.compile(r"\d:\d\d?:\d").search, 0.9))
    worded = [p for p in places if table.mostly(p, lambda cell: " " in cell or not cell.isascii())]
    if varied := [place for place in worded if _is_varied(table, place) and len(table.rows) > 4]:
        return varied
    lengths = {place: sum(map(len, table.columns[place])) for place in worded or places}
    longest = narrowed(list(lengths), lambda place: 2 * lengths[place] > max(lengths.values()))
    return narrowed(longest, lambda place: _is_varied(table, place))


def _label_columns(table: Table, taken: Sequence[int]) -> list[int]:
    """Those of a few values that recur."""
    return narrowed(
        [place for place in table.places() if place not in taken],
        lambda place: table.distinct(place) > 1 and not _is_varied(table, place),
        lambda place: not is_running(table.columns[place]),
    )
