"""Pictures of vectors and runs: figures for a paper, and one page to explore."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from jaxvec._io import delimited, files, objects, owned
from jaxvec._io.files import PathLike
from jaxvec.config.tools import LoadOptions, PlotOptions
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors import stored
from jaxvec.vectors.pictures import maps
from jaxvec.vectors.space import Vectors

_MOST_LABELS, _MOST_POINTS = 1000, 20_000


def plot(
    vectors: Vectors | PathLike,
    path: PathLike,
    words: Iterable[Word] | PathLike = (),
    arrows: Iterable[Sequence[Word]] | PathLike = (),
    **options: Any,
) -> None:
    """Draws a map or a loss curve, in the format that `path` ends in.

    Args:
      vectors: vectors, or what `load` takes. A loss curve needs a workdir.
      words: those to show, or a file of them.
      arrows: pairs or longer chains of words to join, or a file with one on each line.
      **options: PlotOptions, and LoadOptions for a path.
    """
    loading = LoadOptions.take(options)
    chosen, path = PlotOptions.of(options), files.path_of(path)
    suffix = checked_suffix(path, chosen.overwrite, page=chosen.kind != "loss")
    listed = [word for row in _rows(words, chosen.encoding, nested=False) for word in row]
    chains = _rows(arrows, chosen.encoding, nested=True)
    if chosen.kind == "loss":
        if listed or chains or chosen.top or chosen.neighbors:
            raise JaxvecError("--kind=loss shows no words. Leave them out.")
        return _loss(vectors, path, chosen.title)

    if not isinstance(vectors, Vectors):
        vectors = stored.load(vectors, **loading)
    elif loading:
        raise JaxvecError(f"Give {', '.join(loading)} to jaxvec.load, or give plot a path.")
    on_page = suffix == ".html"
    usual = 0 if listed or chains else 3000 if on_page else 100
    top = usual if chosen.top is None else chosen.top
    picked = maps.pick(vectors, listed, chains, chosen.neighbors, top)
    most = _MOST_POINTS if on_page else _MOST_LABELS
    if not 2 <= len(picked.rows) <= most:
        raise JaxvecError(f"A {suffix} map takes 2 to {most:,} words, not {len(picked.rows):,}.")
    laid_out = maps.lay_out(vectors, picked, chosen.kind, chosen.seed)
    if on_page:
        from jaxvec.vectors.pictures import page

        return page.write(path, laid_out, vectors, chosen.title)
    from jaxvec.vectors.pictures import figures

    return figures.draw_map(path, laid_out, chosen.title)


def checked_suffix(path: Path, overwrite: bool, page: bool = False) -> str:
    """Refuses a picture that could not be written, before the work."""
    suffixes = [".png", ".svg", ".pdf", *([".html"] if page else [])]
    if path.suffix.lower() not in suffixes:
        raise JaxvecError(f"The name of the picture must end in one of {', '.join(suffixes)}.")
    return files.free(path, overwrite).suffix.lower()


def _rows(given: Any, encoding: str, nested: bool) -> list:
    if isinstance(given, str | Path):
        return delimited.lists_of(files.path_of(given), encoding)
    if not nested:
        return [list(objects.items(given, "a list of words", any_order=True))]
    chains = objects.rows(given, "a list of arrows")
    return [
        [c] if isinstance(c, str) else list(objects.items(c, "an arrow's words")) for c in chains
    ]


def _loss(run: Vectors | PathLike, path: Path, title: str) -> None:
    from jaxvec.vectors.pictures import figures

    lines = []
    if not isinstance(run, Vectors) and (folder := files.path_of(run)).is_dir():
        for name, file, key in [
            ("training", owned.METRICS, "loss"),
            ("held out", owned.SCORES, "held_out_loss"),
        ]:
            if rows := [r for r in stored.read_rows(folder / file) if r.get(key) is not None]:
                lines.append(figures.Line(name, [r["epoch"] for r in rows], [r[key] for r in rows]))
    if not lines:
        raise JaxvecError("--kind=loss needs the workdir of a model that has trained by descent.")
    figures.draw_lines(path, {"mean loss": lines}, "epoch", title)
