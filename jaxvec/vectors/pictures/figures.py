"""Figures for a paper, as PNG, SVG or PDF."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
import textalloc
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from jaxvec._io import files
from jaxvec.errors import JaxvecError
from jaxvec.vectors.pictures.maps import COLOURS, Map

_STYLE: Any = {
    "font.size": 8,
    "text.parse_math": False,  # A word such as $x$ stays text.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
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
    path: Path, panels: Mapping[str, Sequence[Line]], x: str, title: str = "", log_x: bool = False
) -> None:
    """Panels by the name of their y axis. All have lines of the same names."""
    first = next(iter(panels.values()))
    names, values = [line.name for line in first], {value for line in first for value in line.x}
    columns = min(3, len(panels))
    rows, legend = -(-len(panels) // columns), len(names) > 1
    with _style([title, x, *panels, *names, *map(str, values)]):
        figure = _figure(max(4, 3 * columns), 2.6 * rows + 0.09 * len(names) * legend, title)
        for place, (y, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(rows, columns, place, xlabel=x, ylabel=y)
            drawn = [_draw_line(axes, *each) for each in enumerate(lines)]
            if log_x:
                axes.set_xscale("log")
                axes.minorticks_off()
                axes.xaxis.set_major_formatter(
                    EngFormatter(sep="") if min(values) >= 1 else "{x:g}"
                )
            if log_x and len(values) < 9:
                axes.set_xticks(sorted(values))
        if legend:
            figure.legend(drawn, names, loc="outside lower center", ncols=columns)
        _save(figure, path)


def _draw_line(axes: Axes, place: int, line: Line) -> Any:
    round, colour = divmod(place, len(COLOURS))
    look: Any = {"color": COLOURS[colour], "linewidth": 1.1, "markersize": 3.5, "capsize": 2}
    look["marker"] = "osD^v"[round % 5] if len(line.x) < 30 else ""
    look["linestyle"] = "" if isinstance(line.x[0], str) else ["-", "--", ":"][round % 3]
    return axes.errorbar(line.x, line.y, line.errors, **look)


def draw_map(path: Path, words: Map, title: str) -> None:
    with _style([title, *words.labels]):
        _save(labelled(words, title).figure, path)


def labelled(words: Map, title: str) -> Axes:
    """The figure grows until every label has a place of its own."""
    width = max(_WIDTH, 0.22 * math.sqrt(sum(len(label) + 2 for label in words.labels)))
    (x, y), (_, colours, arrows) = words.points.T, words.picked
    for _ in range(_ENLARGEMENTS):
        figure = _figure(width, 0.68 * width, title)
        axes = figure.add_subplot()
        if words.axes:
            axes.set(xlabel=words.axes[0], ylabel=words.axes[1])
        else:
            axes.set_axis_off()
        axes.scatter(x, y, s=8, c=colours, linewidths=0, zorder=3)
        axes.margins(0.08)
        for start, end in arrows:
            look = {"arrowstyle": "-|>", "color": "#999999", "linewidth": 0.7, "shrinkB": 2}
            axes.annotate("", words.points[end], words.points[start], arrowprops=look)
        figure.canvas.draw()
        figure.set_layout_engine("none")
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
    families = _families(set("".join(texts)))
    # Publishers ask for TrueType, but matplotlib embeds other kinds of font rightly only as Type 3.
    fonts = {"font.family": families, "pdf.fonttype": 42 if len(families) == 1 else 3}
    with matplotlib.rc_context(_STYLE | fonts):
        yield


def _families(characters: set[str]) -> list[str]:
    """DejaVu Sans, and then the fonts that have what it lacks: ours for CJK, and the system's."""
    manager, missing = font_manager.fontManager, set(map(ord, characters))
    families: list[str] = []
    for path in _fonts():
        font = font_manager.get_font(path) if Path(path).exists() else None
        if font and (not families or missing & font.get_charmap().keys()):
            if all(entry.name != font.family_name for entry in manager.ttflist):
                manager.addfont(path)
            families.append(font.family_name)
            missing -= font.get_charmap().keys()
        if not missing:
            break
    return families


def _fonts() -> Iterator[str]:
    """Each is looked for only if those before it lack a character."""
    yield font_manager.fontManager.findfont("DejaVu Sans")
    import noto_cjk_sans_otc

    yield str(noto_cjk_sans_otc.FONT_PATH)
    yield from sorted({entry.fname for entry in font_manager.fontManager.ttflist})


def _figure(width: float, height: float, title: str) -> Figure:
    figure = Figure((width, height), layout="constrained")
    FigureCanvasAgg(figure)
    if title:
        figure.suptitle(title)
    return figure


def _save(figure: Any, path: Path) -> None:
    format = path.suffix.lower()[1:]
    with files.writing(path) as stream:
        figure.savefig(stream, format=format, dpi=200, metadata=_NO_DATE.get(format))
