"""A map as one HTML page that needs no network."""

import html
import json
from importlib import resources
from pathlib import Path
from string import Template

from plotly.offline import get_plotlyjs

from jaxvec._io import files
from jaxvec.vectors.pictures.maps import Map
from jaxvec.vectors.space import Vectors

_NEIGHBORS = 10
_MOST_OTHERS = 200_000  # Words that the search knows of, though they are not on the map.


def write(path: Path, words: Map, vectors: Vectors, title: str) -> None:
    """A word's neighbours are those among all the vectors, on the map or not."""
    shown = [vectors.words[row] for row in words.picked.rows]
    on_map = set(words.picked.rows)
    listed = enumerate(vectors.words[:_MOST_OTHERS])
    data = {
        "others": [str(word) for row, word in listed if row not in on_map],
        "unlisted": max(0, len(vectors) - _MOST_OTHERS),
        "words": list(map(str, shown)),
        "labels": words.labels,
        "points": words.points.astype(float).round(4).tolist(),
        "colours": words.picked.colours,
        "arrows": words.picked.arrows,
        "axes": words.axes,
        "neighbors": [
            [(str(word), round(cosine, 3)) for word, cosine in answers]
            for answers in vectors.neighbors(shown, _NEIGHBORS)
        ],
    }
    template = Template((resources.files(__package__) / "page.html").read_text("utf-8"))
    text = template.substitute(
        title=html.escape(title or f"{len(shown):,} words"),
        plotly=get_plotlyjs(),
        data=json.dumps(data).replace("<", "\\u003c"),  # No word can end the script.
    )
    with files.writing(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))
