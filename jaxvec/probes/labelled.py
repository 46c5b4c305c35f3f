"""Labelled text: a table with a column of each, or a file or a folder for each class."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.text.treebank import Sentence
from jaxvec.tool_options import ProbeOptions

Table = dict[int, list[str]]  # Cells by the line on which their row starts.

_LABEL = re.compile(r"labels?|class|category|sentiment|polarity|target|topic|y", re.I)
_TEXT = re.compile(r"text|sentence|review|content|document|body|tweet|message|question", re.I)
_NO_CLASS = re.compile(r"train(ing)?|dev|valid(ation)?|test|txt|gz|bz2|xz", re.I)
_TABLES = {".csv", ".tsv", ".tab"}


def read(parts: Sequence[Sequence[Path]], options: ProbeOptions) -> list[list[Sentence]]:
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
            if len(paths) == 1 or (not whole and _is_table(path, lines)):
                own += _examples(path, _table(text), options)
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


def _table(text: str) -> Table:
    """The right way to split it is that under which most rows share a cell: their label."""

    def rows(separator: str, quoting: int) -> Table:
        reader = csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting, strict=True)  # type: ignore[arg-type]
        table, line = {}, 1
        try:
            for cells in reader:
                if any(cells := [cell.strip() for cell in cells]):
                    table[line] = cells
                line = reader.line_num + 1
        except csv.Error:
            return {}
        return table

    def merit(table: Table) -> tuple[int, int]:
        width = _width(table)
        usual = [cells for cells in table.values() if len(cells) == width]
        columns = [Counter(filter(None, column)) for column in zip(*usual, strict=True)]
        shared = (sum(n for n in column.values() if n > 1) for column in columns)
        return max(shared, default=0), len(usual)

    csv.field_size_limit(max(csv.field_size_limit(), len(text) % 2**31))
    separators = [each for each in "\t,;|" if each in text]
    ways = (rows(each, how) for each in separators for how in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE))
    return max((table for table in ways if table), key=merit, default={})


def _width(table: Table) -> int:
    widths = Counter(len(cells) for cells in table.values() if len(cells) > 1)
    return max(widths, key=widths.__getitem__, default=2)


def _examples(path: Path, table: Table, options: ProbeOptions) -> Iterator[Sentence]:
    width = _width(table)
    full = [n for n, cells in table.items() if len(cells) == width and sum(map(bool, cells)) > 1]
    if len(full) < 2:
        raise JaxvecError(
            f"{path} has no rows of a label and a text, separated by tabs or commas. For a file "
            "of each class, repeat the flag or give a quoted glob."
        )
    rows = [table[line] for line in full]
    label, text = _columns(path, rows, options)
    head = rows[0]
    # A header has a label of its own, where other labels recur.
    seen = Counter(cells[label] for cells in rows)
    named = _LABEL.fullmatch(head[label]) or _TEXT.search(head[text]) or " " not in head[text]
    given = head[label].lower() == (options.label_column or "").lower()
    header = seen[head[label]] == 1 and bool(given or (named and len(head[text]) < 30))
    if len(rows) > 20 and 2 * len(seen) > len(rows):
        raise JaxvecError(
            f"{path} has {len(seen):,} different labels in {len(rows):,} rows of column "
            f"{label + 1}, so those are no classes. Give a file with labels, or --label_column."
        )
    for line, cells in table.items():
        if line < full[0] + header:
            continue
        if len(cells) < width or any(cells[width:]) or not cells[label]:
            raise JaxvecError(
                f"{path}, line {line}: expected {width} cells with a label in cell {label + 1}, "
                f"not {cells!r:.80}. A text that holds the separator needs quotes."
            )
        yield Sentence(cells[text], [" ".join(cells[label].split())], line=line)


def _columns(path: Path, rows: list[list[str]], options: ProbeOptions) -> tuple[int, int]:
    """Those of the labels and the texts: as given, by their usual names, or by their content."""
    columns, head = list(zip(*rows, strict=True)), [cell.lower() for cell in rows[0]]
    places = range(len(columns))

    def chosen(flag: str, usual: re.Pattern) -> list[int]:
        if (given := getattr(options, flag)) is None:
            return [place for place in places if usual.fullmatch(head[place])]
        found = [place for place in places if given.lower() in (head[place], str(place + 1))]
        if not found:
            raise JaxvecError(f"--{flag}={given} is no column of {path}: {rows[0]!r:.80}.")
        return found[:1]

    labels, texts = chosen("label_column", _LABEL), chosen("text_column", _TEXT)
    others = [place for place in places if [place] != labels]
    text = max(texts or others, key=lambda place: sum(map(len, set(columns[place]))))
    others = [place for place in places if place != text and any(columns[place][1:])]
    few = [place for place in others if 1 < len(set(columns[place][1:])) <= len(rows) / 2]
    if len(labels := labels or few or others) != 1:
        raise JaxvecError(
            f"{path} has {len(labels)} columns that could be the label: {rows[0]!r:.80}. Give "
            "--label_column a name, or a number from 1."
        )
    return labels[0], text
