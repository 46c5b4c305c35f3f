"""Encodes a sweep's corpora, once for each way of reading them."""

import dataclasses
import shutil
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from jaxvec import api
from jaxvec._io import files
from jaxvec.data.text.corpus import Corpus, paths_in
from jaxvec.runs import reading
from jaxvec.sweeps.grid import Point


def encoded(points: Sequence[Point], shown: bool) -> list[Corpus]:
    """Each point's corpus. A pipe or an iterator is kept where it has to be read again."""
    keys = [(_source(point), reading.corpus_key(point.config)) for point in points]
    readings = Counter(source for source, _ in set(keys))
    sources: dict[Hashable, Any] = {}
    corpora: dict[Hashable, Corpus] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for point, key in zip(points, keys, strict=True):
            start = point.config.model.init_from
            files.refuse_streams("init_from", [start] if isinstance(start, str) else [])
            files.refuse_streams("held_out", point.config.watch.held_out)
            if (source := key[0]) not in sources:
                again = readings[source] > 1
                sources[source] = _kept(point.corpus, Path(scratch)) if again else point.corpus
            if key not in corpora:
                corpus = api.encoded(sources[source], **point.options, progress=shown)
                corpora[key] = dataclasses.replace(corpus, sources=paths_in(point.corpus))
    return [corpora[key] for key in keys]


def _source(point: Point) -> Hashable:
    return str(paths_in(point.corpus) or id(point.corpus))


def _kept(corpus: Any, scratch: Path) -> Any:
    if paths := paths_in(corpus):
        return [
            _copied(each, scratch) if files.is_stream(files.path_of(each)) else each
            for each in paths
        ]
    if not isinstance(corpus, Iterator):
        return corpus
    return [list(line) if isinstance(line, Iterator | list) else line for line in corpus]


def _copied(pipe: str, scratch: Path) -> Path:
    """Under the same name, whose suffix tells how it is packed."""
    copy = Path(tempfile.mkdtemp(dir=scratch), Path(pipe).name)
    with files.room_in(None), files.path_of(pipe).open("rb") as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy
