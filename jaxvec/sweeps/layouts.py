"""A report as text: for a terminal, Markdown, LaTeX, a spreadsheet or a program."""

import csv
import io
import json
import re
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple

from pylatexenc.latexencode import UnicodeToLatexEncoder

from jaxvec._io.terminal import aligned
from jaxvec.sweeps import confounds
from jaxvec.sweeps.cells import Cell
from jaxvec.sweeps.findings import Findings
from jaxvec.sweeps.rows import EDITED

_TESTS = {
    "welch": "Welch's t-test over seeds",
    "mcnemar": "McNemar's exact test over items",
    "paired_t": "a paired t-test over items",
    "paired_bootstrap": "a paired bootstrap over items",
}


class Style(NamedTuple):
    escaped: Callable[[str], str]
    reference: str  # A template.
    mark: str  # What the notes call that.
    table: Callable[[list[list[str]], int], str]  # From cells, and how many columns are labels.
    note: Callable[[str], str]


def shown(value: Any) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return " ".join(text.split())


def _laid_out(report: Findings, style: Style) -> list[str]:
    """The table of scores, the notes, and the table of other settings that differ."""
    escaped, flags = style.escaped, report.flags
    names = [f"{column.dataset} {column.metric}" for column in report.columns]
    table = [list(map(escaped, [*flags, *names, "seconds", "seeds"]))]
    for place, row in enumerate(report.rows):
        absent = "failed" if row.failures else "-"
        scores = [
            _score(column.cells[place], style, absent, len(row.runs) if row.random else 0)
            for column in report.columns
        ]
        seconds = report.seconds[place].value
        table.append(
            [escaped(shown(value)) for value in row.flags.values()]
            + [*scores, absent if seconds is None else f"{seconds:.1f}", str(len(row.runs))]
        )
    parts = [style.table(table, len(flags))]
    parts.append("\n".join(style.note(escaped(note)) for note in _notes(report, style.mark)))
    if differences := report.differences:
        table = [[*flags, *differences]] + [
            [*map(shown, row.flags.values()), *(shown(row.resolved.get(n)) for n in differences)]
            for row in report.rows
            if row.runs
        ]
        parts.append(style.note("These resolved settings differ between the rows too."))
        parts.append(style.table([list(map(escaped, line)) for line in table], len(table[0])))
    return parts


def _score(cell: Cell, style: Style, absent: str, runs: int) -> str:
    if cell.value is None or cell.low is None or cell.high is None:
        return absent
    mean = (style.reference if cell.reference else "{}").format(f"{cell.value:.3f}")
    marks = "†" if cell.significant else ""
    if cell.seeds < runs:
        marks += f" ({cell.seeds} of {runs} seeds)"
    return mean + style.escaped(f" ± {(cell.high - cell.low) / 2:.3f}{marks}")


def _notes(report: Findings, mark: str) -> list[str]:
    options, cells = report.options, [cell for each in report.columns for cell in each.cells]
    notes, intervals = [], {cell.interval for cell in cells}
    kinds = {"seeds": "Student's over seeds", "items": "a bootstrap over items for a single seed"}
    if used := [text for kind, text in kinds.items() if kind in intervals]:
        notes.append(f"Mean ± half its 95% interval: {', or '.join(used)}.")
    if tests := [text for test, text in _TESTS.items() if any(c.test == test for c in cells)]:
        who, pairs = ("the baseline", "the") if options.baseline else ("the best", "all pairs of")
        notes.append(
            f"{mark} marks {who} in a column, and † a row that differs from it at p < "
            f"{options.level:g} by {' or '.join(tests)}, with Holm's correction for {pairs} rows "
            "in that column."
        )
    elif any(cell.reference for cell in cells):
        notes.append(f"{mark} marks the row to compare with. No difference could be tested.")
    notes += [
        f"{name} tells apart versions of {what}, in the order that they first ran."
        for name, what in EDITED.items()
        if name in report.flags
    ]
    notes += confounds.notes(report)
    if options.tune:
        notes.append(
            f"Each row is the best over {' and '.join(options.tune)} on one half of the items, and "
            "the scores are those on the other half."
        )
    for dataset, metric, own in report.columns:
        if "/" not in metric and (scored := [cell for cell in own if cell.seeds]):
            least, most = (pick(cell.own_covered for cell in scored) for pick in (min, max))
            span = f"{least:,} to {most:,}" if most > least else f"{least:,}"
            note = f"{dataset}: {span} of {scored[0].total:,} items are covered"
            if most > scored[0].covered and options.items == "shared":
                note += f"; the scores are on the {scored[0].covered:,} that all rows share"
            notes.append(f"{note}.")
    notes.append("Seconds are those of training alone, without reading, counting or compiling.")
    if report.unfinished:
        notes.append(f"Trials not finished yet: {report.unfinished:,}.")
    return [*dict.fromkeys(notes)] + [f"Failed: {shown(failure)}" for failure in report.failures]


def _piped(table: list[list[str]], labels: int) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in table)
    return "\n".join([head, "|" + "---|" * labels + "--:|" * (len(table[0]) - labels), *body])


def _booktabs(table: list[list[str]], labels: int) -> str:
    lines = (" & ".join(cells) + r" \\" for cells in table)
    # Braces keep a [ or * that starts a row from being read as part of the line end before it.
    head, *body = (re.sub(r"^\s*[\[*]", r"{}\g<0>", line) for line in lines)
    opening = f"\\begin{{tabular}}{{{'l' * len(table[0])}}}"
    return "\n".join(
        [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    )


def _terminal(report: Findings) -> str:
    style = Style(
        str, "{}*", "*", lambda table, _: aligned(table), lambda note: textwrap.fill(note, 100)
    )
    return "\n\n".join(_laid_out(report, style))


def _markdown(report: Findings) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    return "\n\n".join(_laid_out(report, Style(escaped, "**{}**", "Bold", _piped, str)))


def _latex(report: Findings) -> str:
    """A float that needs only booktabs. What pdfLaTeX has no glyph for shows as its code point."""
    encoder = UnicodeToLatexEncoder(unknown_char_policy="unihex", unknown_char_warning=False)
    style = Style(encoder.unicode_to_latex, r"\textbf{{{}}}", "Bold", _booktabs, str)
    scores, notes, *more = _laid_out(report, style)
    floats = [(notes, scores), *([tuple(more)] if more else [])]
    return "% Needs \\usepackage{booktabs}.\n" + "\n\n".join(
        f"\\begin{{table}}\n\\centering\\small\n\\caption{{{caption}}}\n{table}\n\\end{{table}}"
        for caption, table in floats
    )


def _csv(report: Findings) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet would run such text as a formula."""
        formula = isinstance(value, str) and re.match(r"[\t\r]|\s*[-=+@]", value)
        return f"'{value}" if formula else value

    rows = report.records()
    for row in rows:
        row |= {f"resolved_{name}": value for name, value in row.pop("resolved").items()}
        row["trials"] = " ".join(row["trials"])
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows([rows[0], *(map(inert, row.values()) for row in rows)])
    return text.getvalue().removesuffix("\n")


FORMATS: dict[str, Callable[[Findings], str]] = {
    "terminal": _terminal,
    "markdown": _markdown,
    "latex": _latex,
    "csv": _csv,
    "json": lambda report: "\n".join(map(json.dumps, report.records())),
}
