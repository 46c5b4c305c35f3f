"""Opens a run's folder or a vector file. `docs/formats.md` describes both."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from jaxvec._io import checksums, files, owned
from jaxvec.config.tools import LoadOptions
from jaxvec.config.user_losses import BUILT_IN
from jaxvec.errors import JaxvecError
from jaxvec.vectors.results import Results, undamaged
from jaxvec.vectors.space import Vectors
from jaxvec.vectors.trained import Trained, merged_history

FORMAT_VERSION = 6


def load(path: files.PathLike, loss: Any = None, **options: object) -> Vectors:
    """Opens a finished run, memory-mapped, or a vector file. It never runs code that a run names.

    Args:
      path: a workdir, or a file in any of the formats of `docs/formats.md`.
      loss: a user's loss that the run was trained with, if `encode` is to infer with it.
      **options: `limit` and `table`.
    """
    path, chosen = files.path_of(path), LoadOptions.of(options)
    if not path.is_dir():
        from jaxvec.vectors import formats

        if chosen.table:
            raise JaxvecError(f"--table needs a run's workdir, and {path} is a file.")
        return formats.read(path, chosen.limit)
    record = read_record(path)
    if record is None or not finished(path):
        raise JaxvecError(f"{path} holds no finished run. Give a workdir or a vector file.")
    results = Results(path, record)
    words, stored = results.json(owned.WORDS), record["options"]
    stored = stored | {"loss": stored["loss"] if stored.get("loss") in BUILT_IN else loss}
    history = partial(_history, path.absolute(), results)
    phrases = results.json(owned.PHRASES) or ()
    trained = Trained(stored, results.array, phrases, history, results.params)
    matrix = results.array("vectors", len(words))
    vectors = Vectors.unchecked(words, matrix, record["tokenizer"], trained).first(chosen.limit)
    summed = record["options"].get("add_context", False)
    if chosen.table in (None, "sum" if summed else "word"):
        return vectors
    if (context_words := results.json(owned.CONTEXT_WORDS)) and chosen.table == "sum":
        raise JaxvecError(f"The contexts of {path} are not its words, so they have no sum.")
    if (contexts := results.array("contexts", len(context_words or words))) is None:
        raise JaxvecError(
            f"--table={chosen.table} needs context vectors, and {path} has none. Only a model "
            "with a row of `outputs` for each context makes them."
        )
    if context_words:
        return Vectors.unchecked(context_words, contexts).first(chosen.limit)
    matrix = contexts[: len(vectors)]
    if chosen.table != "context":
        matrix = vectors.matrix - matrix if summed else vectors.matrix + matrix
    return Vectors.unchecked(vectors.words, matrix, vectors.tokenizer, trained.of_text())


def _history(folder: Path, results: Results) -> list[dict[str, Any]]:
    metrics = results.path(owned.METRICS) or folder / owned.METRICS
    return merged_history(read_rows(metrics), read_rows(folder / owned.SCORES))


def read_rows(path: Path) -> list[dict[str, Any]]:
    """A file of JSON lines, less a last one that a kill cut short."""
    with undamaged(path.parent):
        return list(map(json.loads, path.read_bytes().split(b"\n")[:-1])) if path.exists() else []


def training_seconds(folder: Path, record: Mapping[str, Any]) -> float:
    """How long a finished run trained."""
    rows = read_rows(Results(folder, record).path(owned.METRICS) or folder / owned.METRICS)
    with undamaged(folder):
        if not rows:
            raise checksums.DamageError(f"{owned.METRICS} has no rows")
    return rows[-1]["seconds"]


def finished(folder: Path) -> bool:
    return (folder / owned.VECTORS).exists() or (folder / owned.SPARSE_VECTORS).exists()


def read_record(folder: Path) -> dict[str, Any] | None:
    """What the run in `folder` recorded about itself, if there is one."""
    path = folder / owned.RECORD
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise JaxvecError(
            f"{path} is damaged, or is not a jaxvec run's. Choose another workdir."
        ) from error
    if newer:
        raise JaxvecError(f"{folder} was written by a newer jaxvec. Upgrade to open it.")
    with undamaged(folder):
        if record["format_version"] == 1:  # It did not tell chosen options from given ones.
            record["automatic"] = list(record["options"])
            record["tokenizer"] = record["options"].get("tokenizer")
        elif lacking := {"options", "automatic", "corpus", "tokenizer", "runtime"} - record.keys():
            raise checksums.DamageError(f"{owned.RECORD} has no {min(lacking)!r}")
    return record
