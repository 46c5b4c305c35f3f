"""Figures for a paper, as PNG, SVG or PDF."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import noto_cjk_sans_otc
import numpy as np
import textalloc
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from jaxvec import files
from jaxvec.errors import JaxvecError
from jaxvec.vectors.pictures.maps import COLOURS, Map

_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # A word such as $x$ stays text.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "jaxvec",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_NO_DATE: Any = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
_WIDTH = 6.0  # Inches: the text of a page.
_ENLARGEMENTS = 6


class Line(NamedTuple):
    name: str
    x: Sequence[Any]
    y: Sequence[float]
    errors: Sequence[float] | None = None  # Half the height of each point's bar.


def draw_lines(
    path: Path, lines: Sequence[Line], x: str, y: str, title: str = "", log_x: bool = False
) -> None:
    with _style([title, x, y, *(line.name for line in lines), *map(str, lines[0].x)]):
        axes = _axes(4.2, 2.8, title, [x, y])
        drawn = []
        for place, line in enumerate(lines):
            round, colour = divmod(place, len(COLOURS))
            look: Any = {"color": COLOURS[colour], "linewidth": 1.1, "markersize": 3, "capsize": 2}
            look["marker"] = "osD^v"[round % 5] if len(line.x) < 30 else ""
            look["linestyle"] = "" if isinstance(line.x[0], str) else ["-", "--", ":"][round % 3]
            drawn.append(axes.errorbar(line.x, line.y, line.errors, **look))
        if log_x:
            ticks = sorted({value for line in lines for value in line.x})
            axes.set_xscale("log")
            axes.set_xticks(ticks, [f"{value:g}" for value in ticks])
            axes.minorticks_off()
        if len(lines) > 1:
            axes.legend(drawn, [line.name for line in lines], loc=(1.02, 0))
        _save(axes, path)


def draw_map(path: Path, words: Map, title: str) -> None:
    with _style([title, *words.labels]):
        _save(labelled(words, title), path)


def labelled(words: Map, title: str) -> Axes:
    """The figure grows until every label has a place of its own."""
    width = max(_WIDTH, 0.15 * math.sqrt(sum(len(label) + 2 for label in words.labels)))
    (x, y), (_, colours, arrows) = words.points.T, words.picked
    for _ in range(_ENLARGEMENTS):
        axes = _axes(width, 0.68 * width, title, words.axes)
        axes.scatter(x, y, s=8, c=colours, linewidths=0, zorder=3)
        axes.margins(0.08)
        for start, end in arrows:
            look = {"arrowstyle": "-|>", "color": "#999999", "linewidth": 0.7, "shrinkB": 2}
            axes.annotate("", words.points[end], words.points[start], arrowprops=look)
        axes.figure.canvas.draw()
        axes.figure.set_layout_engine("none")  # type: ignore[union-attr]
        axes.set_autoscale_on(False)
        ends, scale = np.array(arrows, int).reshape(-1, 2), _WIDTH / width
        places, *_ = textalloc.allocate(
            axes,
            x,
            y,
            words.labels,
            x_scatter=x,
            y_scatter=y,
            x_lines=list(x[ends]),
            y_lines=list(y[ends]),
            textsize=8,
            textcolor=colours,
            linecolor="#bbbbbb",
            linewidth=0.4,
            margin=0.003 * scale,
            min_distance=0.005 * scale,
            max_distance=0.25,
            nbr_candidates=600,
            draw_all=False,
        )
        if all(place is not None for place in places):
            return axes
        width *= 1.25
    raise JaxvecError("These labels cannot be kept apart. Show fewer words, or write .html.")


@contextmanager
def _style(texts: Iterable[str]) -> Iterator[None]:
    with matplotlib.rc_context({**_STYLE, "font.family": _families(set("".join(texts)))}):
        yield


def _families(characters: set[str]) -> list[str]:
    """DejaVu Sans, and then the fonts that have what it lacks: ours for CJK, and the system's."""
    manager, missing = font_manager.fontManager, set(map(ord, characters))
    families: list[str] = []
    ours = [manager.findfont("DejaVu Sans"), str(noto_cjk_sans_otc.FONT_PATH)]
    for path in [*ours, *sorted({entry.fname for entry in manager.ttflist})]:
        if families and not missing:
            break
        font = font_manager.get_font(path) if Path(path).exists() else None
        if font and (not families or missing & font.get_charmap().keys()):
            if all(entry.name != font.family_name for entry in manager.ttflist):
                manager.addfont(path)
            families.append(font.family_name)
            missing -= font.get_charmap().keys()
    return families


def _axes(width: float, height: float, title: str, names: Sequence[str]) -> Axes:
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.add_subplot(title=title)
    if names:
        axes.set(xlabel=names[0], ylabel=names[1])
    else:
        axes.set_axis_off()
    return axes


def _save(axes: Axes, path: Path) -> None:
    figure: Any = axes.figure
    format = path.suffix.lower()[1:]
    with files.writing(path) as stream:
        figure.savefig(stream, format=format, dpi=200, metadata=_NO_DATE.get(format))
