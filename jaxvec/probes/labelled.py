"""Labelled text: a table with a column of each, or a file or a folder for each class."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.text.treebank import Sentence
from jaxvec.tool_options import ProbeOptions

Table = dict[int, list[str]]  # Cells by the line on which their row starts.

_LABEL = re.compile(r"labels?|class|category|sentiment|polarity|target|topic|y", re.I)
_TEXT = re.compile(r"text|sentence|review|content|document|body|tweet|message|question", re.I)
_TABLES = {".csv", ".tsv", ".tab"}


def read(paths: Sequence[Path], options: ProbeOptions) -> Iterator[Sentence]:
    texts = ("".join(files.read_text(path, options.encoding)) for path in paths)
    tables = len(paths) == 1 or all(_TABLES & {*map(str.lower, each.suffixes)} for each in paths)
    folders = len({path.parent for path in paths}) > 1
    names = _distinct_parts([path.parent.name if folders else path.name for path in paths])
    for path, name, text in zip(paths, names, texts, strict=True):
        if tables:
            yield from _examples(path, _table(text), options)
        else:
            lines = [text] if folders and len(set(names)) < len(names) else text.split("\n")
            yield from (Sentence(line.strip(), [name]) for line in lines if line.strip())


def _distinct_parts(names: list[str]) -> list[str]:
    """`reviews.pos` and `reviews.neg` hold the classes `pos` and `neg`."""
    parts = [re.split(r"[._\- ]", name) for name in names]
    shared = set(parts[0]).intersection(*parts)
    return ["_".join(part for part in own if part not in shared) or "other" for own in parts]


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
    named = _LABEL.fullmatch(head[label]) or _TEXT.fullmatch(head[text]) or " " not in head[text]
    header = bool(named) and sum(cells[label] == head[label] for cells in rows) == 1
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
