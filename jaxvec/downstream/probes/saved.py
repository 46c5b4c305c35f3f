"""A trained probe: applied to new text, and kept in one npz file without its vectors."""

import dataclasses
import hashlib
import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from flax import traverse_util

from jaxvec._io import files, forks, threads
from jaxvec._io.arrays import write_npz
from jaxvec._io.files import PathLike, path_of
from jaxvec.data.text import treebank
from jaxvec.data.text.treebank import Sentence
from jaxvec.downstream.probes import data, entities, subjects
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.downstream.probes.tasks import TASKS, Task
from jaxvec.errors import JaxvecError
from jaxvec.evaluation.scores import Score
from jaxvec.vectors import search
from jaxvec.vectors.space import Vectors

FORMAT_VERSION = 2
_ABOUT = "jaxvec_probe"
_AT_ONCE = 4000  # Sentences.


@dataclass(frozen=True, eq=False, repr=False)
class Probe:
    task: Task
    weights: Any
    vectors: Vectors
    scores: list[Score]
    predictions: Sequence[Sentence] = ()  # For the test sentences. They are not saved.

    def __repr__(self) -> str:
        shown = (f"{s.metric}={s.value:.3f}" for s in self.scores if "/" not in s.metric)
        return f"Probe({self.task.options.task}, {', '.join(shown)})"

    def apply(
        self, text: Any, encoding: str = "utf-8", text_column: str | int | None = None
    ) -> list[Sentence]:
        """Labels a file, or an iterable of strings, token lists or another probe's results.

        `encoding` is the file's, and `text_column` that of the words in CoNLL columns.
        """
        forks.refuse_inherited_jax()
        options = dataclasses.replace(self.task.options, encoding=encoding, text_column=text_column)
        sentences = data.new(text, options)

        def predicted(start: int) -> list[Sentence]:
            part = sentences[start : start + _AT_ONCE]
            return self.task.predict(self.weights, self.task.inputs(self.vectors, part), part)

        return list(chain(*threads.mapped(predicted, range(0, len(sentences), _AT_ONCE))))

    def write(self, sentences: Sequence[Sentence], path: PathLike, overwrite: bool = False) -> None:
        """Entities as CoNLL columns, tags and trees as CoNLL-U, and classes one a line."""
        layouts: Any = {"ner": entities.written, "classify": lambda each: f"{each.labels[0]}\n"}
        layout = layouts.get(task := self.task.options.task, treebank.written)
        with files.writing(files.free(path, overwrite)) as stream:
            kept = (each for each in sentences if each.words or task == "classify")
            stream.writelines(layout(each).encode("utf-8", "backslashreplace") for each in kept)

    def save(self, path: PathLike, overwrite: bool = False) -> None:
        options: Any = dataclasses.asdict(self.task.options) | {"train": (), "dev": (), "test": ()}
        for name in filter(options.get, ["fit_on", "expand_from"]):
            options[name] = str(path_of(options[name]).absolute())
        about = {
            "format_version": FORMAT_VERSION,
            "options": options,
            "facts": self.task.facts,
            "vectors_sha256": _digest(self.vectors, self.task.options),
            "scores": self.scores,
        }
        arrays = traverse_util.flatten_dict(self.weights, sep="/")
        arrays[_ABOUT] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        write_npz(files.free(path, overwrite), arrays)


def load_probe(path: PathLike, vectors: Vectors) -> Probe:
    """Opens what `Probe.save` wrote, given the vectors that it was trained on."""
    try:
        with files.reading(path_of(path)) as stream, np.load(stream, allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(arrays.pop(_ABOUT).tobytes())
        if about["format_version"] > FORMAT_VERSION:
            raise JaxvecError(f"{path} was written by a newer jaxvec. Upgrade to open it.")
        options, scores = ProbeOptions(**about["options"]), [Score(*s) for s in about["scores"]]
        facts, digest = about["facts"], about["vectors_sha256"]
    except JaxvecError:
        raise
    except (
        ValueError,
        KeyError,
        TypeError,
        RuntimeError,
        MemoryError,
        zipfile.BadZipFile,
    ) as error:
        raise JaxvecError(f"{path} is no probe that --save wrote, or it is damaged.") from error
    if about["format_version"] == 1 and options.task == "classify" and isinstance(vectors, Vectors):
        # Text for vectors with no tokenizer went through `words`, whatever their words were.
        tokenizer = options.tokenizer or (None if vectors.tokenizer else "words")
        options = dataclasses.replace(options, tokenizer=tokenizer)
    vectors, _ = subjects.usable(vectors, options)
    if _digest(vectors, options) != digest:
        also = ", or another --fit_on" if options.fit_on else ""
        raise JaxvecError(
            f"{path} was trained on other vectors{also}. "
            "Give those, with the same --table and --limit."
        )
    weights = traverse_util.unflatten_dict(arrays, sep="/")
    return Probe(TASKS[options.task](options, facts), weights, vectors, scores)


def _digest(vectors: Vectors, options: ProbeOptions) -> str:
    """Of all the words and a sample of the rows, so that an export of a run counts as that run."""
    digest = hashlib.sha256(json.dumps(list(map(str, vectors.words))).encode())
    rows = vectors.matrix[:: max(1, len(vectors) // 64)][:, :1024]
    digest.update(np.ascontiguousarray(search.dense(rows), np.float32).data)
    for piece in (
        files.read_text(path_of(options.fit_on), options.encoding) if options.fit_on else ()
    ):
        digest.update(piece.encode())
    return digest.hexdigest()
