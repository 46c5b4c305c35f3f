"""What a run records about itself, and whether a workdir's record is this run's."""

import functools
import glob
import importlib.metadata
import platform
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jaxvec import __version__
from jaxvec._io.files import path_of
from jaxvec.config import user_losses
from jaxvec.config.run import TRAINED
from jaxvec.config.runtime import INCIDENTAL
from jaxvec.data.text import sources
from jaxvec.data.text.corpus import Corpus
from jaxvec.errors import JaxvecError
from jaxvec.runs.config import Config
from jaxvec.runs.pretrained import Earlier
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors


def options_of(config: Config, foreign: list[str]) -> dict[str, Any]:
    """The options that make a run what it is, as JSON values. An object is given by its name."""
    left_out = INCIDENTAL + foreign
    options = {name: value for name, value in config.applicable().items() if name not in left_out}
    return {name: _named(value) for name, value in options.items()}


@functools.cache
def defaults() -> dict[str, Any]:
    return {name: field.default for name, field in Config.declared().items()}


def plain(value: Any) -> Any:
    """One of `options_of`, with an object as its bare name."""
    return next(iter(value.values())).rpartition(":")[2] if isinstance(value, dict) else value


def _named(value: Any) -> Any:
    if isinstance(value, Vectors):
        return {"vectors": repr(value)}
    if not callable(value):
        return value
    function = getattr(value, "func", value)  # A partial has no name of its own.
    named = function if hasattr(function, "__qualname__") else type(function)
    return {"function": f"{named.__module__}:{named.__qualname__}"}


def functions_of(config: Config) -> str | None:
    """A digest of what the user's loss and schedule compute, if there is either."""
    loss, schedule = user_losses.bound(config.model.loss, config.own), config.optimizer.schedule
    if not loss and not callable(schedule):
        return None
    from jaxvec.models.inspecting import fingerprint

    own_schedule = schedule if callable(schedule) else None
    return fingerprint(
        loss, own_schedule, config.model.model == "glove", config.noise.shared_negatives
    )


def inputs_of(config: Config, earlier: Earlier | None) -> dict[str, str | None]:
    """Digests of what a run takes from files and functions, besides its corpus."""
    return {"init_sha256": earlier and earlier.digest(), "functions_sha256": functions_of(config)}


def flags_of(config: Config, options: Mapping[str, Any], paths: list | None) -> list[str] | None:
    """The command line of the run with these resolved `options`, if it has one."""
    if not paths or any(isinstance(value, dict) for value in options.values()):
        return None
    runtime = {n: v for n, v in config.applicable().items() if n in ("devices", "parallel")}
    flags = [("corpus", path) for path in paths] + list({**options, **runtime}.items())
    return [f"--{name}={_anywhere(name, value)}" for name, value in flags if value is not None]


def _anywhere(flag: str, value: Any) -> Any:
    """A path, glob or FILE:FUNCTION is made to hold from any folder. A name stays as it is."""
    named = sources.is_name(value) if flag == "corpus" else value in user_losses.BUILT_IN
    if flag not in ("corpus", "init_from", "loss") or (named and flag != "init_from"):
        return value
    path = path_of(value)
    is_glob = flag == "corpus" and not path.exists()
    return Path(glob.escape(str(Path.cwd()))) / path if is_glob else path.absolute()


def record_of(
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


def runtime_of(config: Config) -> dict[str, Any]:
    names = "jax", "jaxlib", "numpy", "scipy"
    versions = {"jaxvec": __version__, "python": platform.python_version()} | {
        n: importlib.metadata.version(n) for n in names
    }
    machine = {"system": platform.platform(), "processor": _processor(), "versions": versions}
    if config.model.model not in TRAINED:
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


def _processor() -> str:
    """Python's own answer is empty on Linux."""
    facts = Path("/proc/cpuinfo")
    named = facts.exists() and re.search(r"model name\s*: (.*)", facts.read_text())
    return named[1] if named else platform.processor() or platform.machine()


def refuse_other_options(folder: Path, stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """An option that was chosen automatically may stay unset: it keeps its stored value."""

    def shown(value: Any) -> Any:
        return "unset" if value is None else value

    # A run from before an option existed had that option's default.
    before = defaults() | stored["options"]
    differences = [
        f"--{name} was {shown(before.get(name))} and is now {shown(value)}"
        for name, value in given.items()
        if before.get(name) != value and not (value is None and name in stored["automatic"])
    ]
    if given["model"] != stored["options"]["model"]:  # Its defaults would explain the rest.
        differences = [each for each in differences if each.startswith("--model ")]
    by_name_only = "functions_sha256" not in stored and finished(folder)
    if by_name_only and any(isinstance(value, dict) for value in given.values()):
        differences.append("a function that was passed in may have changed")
    refuse(folder, differences)


def refuse_other_inputs(
    folder: Path, stored: Mapping[str, Any], digests: Mapping[str, Any], corpus: str
) -> None:
    """A digest that an earlier version did not record cannot differ."""
    reasons = {
        "init_sha256": "the vectors in --init_from were different",
        "functions_sha256": "its loss or schedule computed something else",
    }
    reasons["loss_sha256"] = reasons["functions_sha256"]
    differing = (name for name, now in digests.items() if stored.get(name, now) != now)
    changed = list(dict.fromkeys(reasons[name] for name in differing))
    refuse(folder, changed + ["its corpus was different"] * (stored["corpus"]["sha256"] != corpus))


def refuse(folder: Path, differences: list[str]) -> None:
    if differences:
        raise JaxvecError(
            f"{folder} holds another run: {'; '.join(differences)}. Choose another --workdir."
        )
