"""What a run records about itself, and whether a workdir's record is this run's."""

import importlib.metadata
import os
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxvec.config import TRAINED, CacheOptions, Config, RuntimeOptions
from jaxvec.errors import JaxvecError
from jaxvec.text.corpus import Corpus
from jaxvec.vectors import workdir
from jaxvec.vectors.cooccurrence import Cooccurrence


def options_of(config: Config, foreign: list[str]) -> dict[str, Any]:
    """The options that make a run what it is, as JSON values. A function is given by its name."""
    left_out = RuntimeOptions.names() + CacheOptions.names() + foreign
    options = {name: value for name, value in config.applicable().items() if name not in left_out}
    return {name: _named(value) if callable(value) else value for name, value in options.items()}


def _named(function: Any) -> dict[str, str]:
    name = getattr(function, "__qualname__", None)
    return {"function": f"{function.__module__}:{name}" if name else repr(function)}


def record_of(
    config: Config, foreign: list[str], corpus: Corpus | Cooccurrence, paths: list | None
) -> dict[str, Any]:
    versions = {
        name: importlib.metadata.version(name) for name in ("jax", "jaxlib", "numpy", "scipy")
    }
    return {
        "options": options_of(config, foreign),
        "corpus": {
            "sources": paths and list(map(os.fspath, paths)),
            "sha256": corpus.digest,
            "tokens": corpus.tokens,
            "words": len(corpus.vocabulary.words),
        },
        "runtime": {
            "backend": _backend() if config.model.model in TRAINED else "cpu",
            "devices": config.runtime.devices,
            "versions": {"python": platform.python_version(), **versions},
        },
    }


def _backend() -> str:
    import jax

    return jax.default_backend()


def refuse_other_run(folder: Path, options: Mapping[str, Any], digest: str | None = None) -> None:
    """Raises if `folder` holds a finished run that differs in `options` or in its corpus."""
    stored = workdir.read_record(folder)
    if stored is None or not workdir.finished(folder):
        return
    differences = [
        f"--{name} was {stored['options'].get(name)} and is now {value}"
        for name, value in options.items()
        if stored["options"].get(name) != value
    ]
    if any(isinstance(value, dict) for value in options.values()):
        differences.append("a function that was passed in may have changed")
    if digest not in (None, stored["corpus"]["sha256"]):
        differences.append("its corpus was different")
    if differences:
        raise JaxvecError(
            f"{folder} holds another run: {differences[0]}. Choose another --workdir."
        )
