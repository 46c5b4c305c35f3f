"""What a run records about itself, and whether a workdir's record is this run's."""

import importlib.metadata
import os
import platform
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxvec.config import INCIDENTAL, TRAINED, Config
from jaxvec.errors import JaxvecError
from jaxvec.text.corpus import Corpus
from jaxvec.vectors import workdir
from jaxvec.vectors.cooccurrence import Cooccurrence


def options_of(config: Config, foreign: list[str]) -> dict[str, Any]:
    """The options that make a run what it is, as JSON values. A function is given by its name."""
    left_out = INCIDENTAL + foreign
    options = {name: value for name, value in config.applicable().items() if name not in left_out}
    return {name: _named(value) if callable(value) else value for name, value in options.items()}


def _named(function: Any) -> dict[str, str]:
    function = getattr(function, "func", function)  # A partial has no name of its own.
    named = function if hasattr(function, "__qualname__") else type(function)
    return {"function": f"{named.__module__}:{named.__qualname__}"}


def record_of(
    given: Mapping[str, Any],
    resolved: Mapping[str, Any],
    corpus: Corpus | Cooccurrence,
    paths: list | None,
) -> dict[str, Any]:
    return {
        "options": resolved,
        "automatic": [name for name in given if given[name] is None and resolved[name] is not None],
        "corpus": {
            "sources": paths and list(map(os.fspath, paths)),
            "sha256": corpus.digest,
            "tokens": corpus.tokens,
            "words": len(corpus.vocabulary.words),
        },
    }


def runtime_of(config: Config) -> dict[str, Any]:
    names = "jax", "jaxlib", "numpy", "scipy"
    versions = {"python": platform.python_version()} | {
        n: importlib.metadata.version(n) for n in names
    }
    if config.model.model not in TRAINED:
        return {"backend": "cpu", "versions": versions}
    import jax

    from jaxvec.training import devices

    return {
        "backend": jax.default_backend(),
        "available": devices.available(),
        "devices": config.runtime.devices,
        "parallel": config.runtime.parallel,
        "processes": jax.process_count() if config.hosts.several else 1,
        "deterministic": config.runtime.deterministic,
        "versions": versions,
    }


def refuse_other_options(folder: Path, stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """An option that was chosen automatically may stay unset: it keeps its stored value."""

    def shown(value: Any) -> Any:
        return "unset" if value is None else value

    differences = [
        f"--{name} was {shown(stored['options'].get(name))} and is now {shown(value)}"
        for name, value in given.items()
        if stored["options"].get(name) != value
        and not (value is None and name in stored["automatic"])
    ]
    if given["model"] != stored["options"]["model"]:  # Its defaults would explain the rest.
        differences = [each for each in differences if each.startswith("--model ")]
    if workdir.finished(folder) and any(isinstance(value, dict) for value in given.values()):
        differences.append("a function that was passed in may have changed")
    refuse(folder, differences)


def refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        raise JaxvecError(
            f"{folder} holds another run: {'; '.join(differences)}. Choose another --workdir."
        )
