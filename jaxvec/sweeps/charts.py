"""A report's scores against a varied flag, or against training time."""

import math
from pathlib import Path
from typing import Any

from jaxvec.errors import JaxvecError
from jaxvec.sweeps.findings import Findings
from jaxvec.sweeps.layouts import shown
from jaxvec.vectors.pictures import checked_suffix, figures


def draw(report: Findings, path: Path, x: str | None, overwrite: bool) -> None:
    """Rows that differ only in one flag make a line: `x`, or the last one if that is `seconds`."""
    checked_suffix(path, overwrite)
    flags = [name for name in report.flags if name not in report.options.tune] or report.flags
    numeric = [n for n in flags if any(_is_number(row.flags[n]) for row in report.rows)]
    x = x or (numeric or flags)[-1]
    if x not in (*report.flags, "seconds"):
        raise JaxvecError(f"--x must be seconds or a varied flag: {', '.join(report.flags)}.")
    along = x if x != "seconds" else numeric[-1] if numeric else None
    others = [n for n in flags if n != along and len({row.flags[n] for row in report.rows}) > 1]
    places: dict[int, Any] = {
        place: report.seconds[place].value if x == "seconds" else row.resolved.get(x, row.flags[x])
        for place, row in enumerate(report.rows)
        if row.runs
    }
    if not places or not report.columns:
        raise JaxvecError("There are no scores to plot. Give the sweep --similarity or --analogy.")
    if numbers := all(map(_is_number, places.values())):
        places = dict(sorted(places.items(), key=lambda pair: pair[1]))
    else:
        places = {place: shown(value) or "none" for place, value in places.items()}
    lines: dict[str, list[int]] = {}
    for place in sorted(places):
        own = report.rows[place].flags
        name = ", ".join(f"{n}={shown(own[n])}" for n in others if own[n] is not None)
        lines.setdefault(name, []).append(place)

    def line(name: str, cells: Any) -> figures.Line:
        own = [place for place in places if place in lines[name]]
        y = [math.nan if cells[p].value is None else cells[p].value for p in own]
        errors = [((cells[p].high or 0) - (cells[p].low or 0)) / 2 for p in own]
        return figures.Line(name, [places[p] for p in own], y, errors)

    panels = {f"{c.dataset} {c.metric}": [line(n, c.cells) for n in lines] for c in report.columns}
    wide = numbers and 0 < 8 * min(places.values()) <= max(places.values())
    figures.draw_lines(path, panels, "seconds of training" if x == "seconds" else x, log_x=wide)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
