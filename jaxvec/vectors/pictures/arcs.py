"""A sentence's dependency arcs, as SVG."""

import re
import unicodedata
from itertools import accumulate, islice
from xml.etree.ElementTree import Element, SubElement, tostring

from jaxvec._io import files
from jaxvec._io.files import PathLike
from jaxvec.config.tools import ArcOptions
from jaxvec.data.text import treebank
from jaxvec.data.text.treebank import Sentence
from jaxvec.errors import JaxvecError

_LETTER, _LEVEL = 8.5, 24  # Pixels for a character of a word, and between two arcs.
_NO_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def draw_arcs(source: Sentence | PathLike, path: PathLike, **options: object) -> None:
    """Draws what a parser gave, or one sentence of a CoNLL-U file. The keywords are ArcOptions."""
    chosen = ArcOptions.of(options)
    if (output := files.free(path, chosen.overwrite)).suffix.lower() != ".svg":
        raise JaxvecError("The name of the picture must end in .svg.")
    sentence = source if isinstance(source, Sentence) else _picked(source, chosen)
    if not sentence.heads or not sentence.relations:
        raise JaxvecError("This sentence has no tree. Apply a `parse` probe to it first.")
    with files.writing(output) as stream:
        stream.write(tostring(_picture(sentence), "utf-8"))


def _picked(source: PathLike, options: ArcOptions) -> Sentence:
    lines = files.lines_of(str(source), files.read_text(files.path_of(source), options.encoding))
    for sentence in islice(treebank.read(str(source), lines), options.sentence - 1, None):
        return sentence
    raise JaxvecError(f"{source} has fewer than {options.sentence:,} sentences. Lower --sentence.")


def _levels(heads: list[int]) -> dict[int, int]:
    """For each word's arc: one above the highest shorter arc that it shares ground with."""
    levels, ground = {}, [0] * len(heads)
    for word in sorted(range(len(heads)), key=lambda word: abs(heads[word] - word)):
        if heads[word] >= 0:
            low, high = sorted([word, heads[word]])
            levels[word] = 1 + max(ground[low:high])
            ground[low:high] = [levels[word]] * (high - low)
    return levels


def _picture(sentence: Sentence) -> Element:
    heads, labels = [head - 1 for head in sentence.heads or ()], sentence.relations or ()
    tags = sentence.tags or [""] * len(heads)

    def letters(text: str) -> int:
        return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text)

    shown = zip(sentence.words, tags, labels, strict=True)
    widths = [_LETTER * (max(map(letters, texts)) + 2) for texts in shown]
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    levels = _levels(heads)
    base = _LEVEL * (max(levels.values(), default=0) + 1) + 16
    size = {"width": f"{sum(widths):.0f}", "height": f"{base + 42}"}
    frame = {"viewBox": "0 0 {width} {height}".format(**size), **size}
    style = "font-family:sans-serif;text-anchor:middle;background:white"
    picture = Element("svg", frame, xmlns="http://www.w3.org/2000/svg", style=style)

    def write(text: str, x: float, y: float, size: int, colour: str) -> None:
        place = {"x": f"{x:.1f}", "y": f"{y:.0f}", "font-size": f"{size}", "fill": colour}
        SubElement(picture, "text", place).text = _NO_XML.sub("\ufffd", text)

    for word, (x, head) in enumerate(zip(centres, heads, strict=True)):
        top = base - _LEVEL * levels[word] if head >= 0 else 16
        start = x if head < 0 else centres[head] + (8 if word > head else -8)
        line = f"M{start:.1f} {base if head >= 0 else top} V{top} H{x:.1f} V{base - 5}"
        SubElement(picture, "path", d=line, fill="none", stroke="#555")
        SubElement(picture, "path", d=f"M{x:.1f} {base} l-3.5 -7 h7 z", fill="#555")
        write(labels[word], (start + x) / 2, top - 4, 11, "#0b5394")
        write(sentence.words[word], x, base + 18, 15, "black")
        write(tags[word], x, base + 34, 11, "#666")
    return picture
