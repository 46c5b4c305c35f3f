"""What a run records about itself, and whether a workdir's record is this run's."""

import dataclasses
import glob
import importlib.metadata
import platform
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxvec import __version__, models
from jaxvec._io.files import path_of
from jaxvec.config import loading
from jaxvec.config.runtime import RUNTIME
from jaxvec.data.text import sources
from jaxvec.data.text.corpus import Corpus
from jaxvec.errors import JaxvecError
from jaxvec.models.base import BaseModel
from jaxvec.runs.config import PLUGS, Config
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors


def recorded_options(config: Config, inapplicable: list[str]) -> dict[str, Any]:
    """The options that make a run what it is, as JSON values. An object is given by its name."""
    left_out = RUNTIME + inapplicable
    options = {name: value for name, value in config.applicable().items() if name not in left_out}
    return {name: _named(value) for name, value in options.items()}


def defaults(config: Config | None = None) -> dict[str, Any]:
    """The declared defaults of jaxvec's options, and of a built-in model's if `config` has one."""
    fields = list(Config.declared().values())
    if config and not config.is_users("model"):
        fields += dataclasses.fields(config.model_options)
    return {field.name: field.default for field in fields} | {"model": models.DEFAULT}


def plain(value: Any) -> Any:
    """One of `recorded_options`, with an object as its bare name."""
    return next(iter(value.values())).rpartition(":")[2] if isinstance(value, dict) else value


def _named(value: Any) -> Any:
    if isinstance(value, Vectors):
        return {"vectors": repr(value)}
    if isinstance(value, str | int | float | None):
        return value
    if hasattr(value, "init") and hasattr(value, "update"):
        return {"function": "optax"}
    if not callable(value) and not isinstance(value, BaseModel):
        return {"weights": "weights"}
    function = getattr(value, "func", value)  # A partial has no name of its own.
    named = function if hasattr(function, "__qualname__") else type(function)
    return {"function": f"{named.__module__}:{named.__qualname__}"}


def command_line(
    config: Config, options: Mapping[str, Any], paths: list | None
) -> list[str] | None:
    """The command line of the run with these resolved `options`, if it has one."""
    if not paths or any(isinstance(value, dict) for value in options.values()):
        return None
    runtime = {n: v for n, v in config.applicable().items() if n in ("devices", "parallel")}
    flags = [("corpus", path) for path in paths] + list({**options, **runtime}.items())
    return [f"--{name}={_anywhere(name, value)}" for name, value in flags if value is not None]


def _anywhere(flag: str, value: Any) -> Any:
    """A path, glob or FILE:FUNCTION is made to hold from any folder. A name stays as it is."""
    if flag == "corpus" and sources.is_name(value):
        return value
    if flag not in ("corpus", "init_from") and not (flag in PLUGS and loading.file_of(value)):
        return value
    path = path_of(value)
    is_glob = flag == "corpus" and not path.exists()
    return Path(glob.escape(str(Path.cwd()))) / path if is_glob else path.absolute()


def describe_run(
    given: Mapping[str, Any],
    resolved: Mapping[str, Any],
    corpus: Corpus | Cooccurrence,
) -> dict[str, Any]:
    return {
        "options": resolved,
        "automatic": [name for name in given if given[name] is None and resolved[name] is not None],
        "corpus": {
            "sources": corpus.sources if isinstance(corpus, Corpus) else None,
            "sha256": corpus.digest,
            "tokens": corpus.tokens,
            "words": len(corpus.vocabulary.words),
        },
    }


def describe_runtime(config: Config) -> dict[str, Any]:
    names = "jax", "jaxlib", "numpy", "scipy"
    versions = {"jaxvec": __version__, "python": platform.python_version()} | {
        n: importlib.metadata.version(n) for n in names
    }
    machine = {"system": platform.platform(), "processor": processor(), "versions": versions}
    if not config.prototype.trained:
        return {"backend": "cpu", **machine}
    import jax

    from jaxvec.training import devices, hosts

    return {
        "backend": jax.default_backend(),
        "available": devices.available(),
        "devices": config.runtime.devices,
        "parallel": config.runtime.parallel,
        "processes": hosts.processes(config.hosts),
        "deterministic": config.runtime.deterministic,
        "device": jax.local_devices()[0].device_kind,
        **machine,
    }


def processor() -> str:
    """Python's own answer is empty on Linux."""
    facts = Path("/proc/cpuinfo")
    named = facts.exists() and re.search(r"model name\s*: (.*)", facts.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def refuse_other_options(
    folder: Path, before: Mapping[str, Any], given: Mapping[str, Any], config: Config
) -> None:
    """An option that was chosen automatically may stay unset: it keeps its stored value."""

    def shown(value: Any) -> Any:
        return "unset" if value is None else plain(value)

    # A run from before an option existed had that option's default.
    earlier = defaults(config) | before["options"]
    differences = [
        f"--{name} was {shown(earlier.get(name))} and is now {shown(value)}"
        for name, value in given.items()
        if earlier.get(name) != value and not (value is None and name in before["automatic"])
    ]
    if given["model"] != earlier["model"]:  # Its defaults would explain the rest.
        differences = [each for each in differences if each.startswith("--model ")]
    refuse(folder, differences)


def refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        raise JaxvecError(
            f"{folder} holds another run: {'; '.join(differences)}. Choose another --workdir."
        )
