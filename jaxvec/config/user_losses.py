"""A loss from outside the package: how it is named, and the flags that it brings."""

import dataclasses
import functools
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxvec._io.files import path_of
from jaxvec.config.options import Options, option
from jaxvec.errors import JaxvecError

BUILT_IN = ("negative_sampling", "glove")


def foreign_to(model: str) -> str:
    """The built-in loss that this model cannot use."""
    return "negative_sampling" if model == "glove" else "glove"


def advice(losses: Iterable[object]) -> str:
    """On a flag that does not apply. It may have been meant for a loss."""
    own = any(each not in BUILT_IN for each in losses)
    return "Leave it out" + ", or if it is an option of your loss, rename that" * own + "."


@dataclasses.dataclass(frozen=True)
class Bound:
    """A user's loss with its options. Two that are equal share a compiled step.

    A function is no constant: the globals and attributes that it reads may change. So `identity`
    says which it is, and `computation` is a digest of what it computed when a run began.
    """

    function: Callable = dataclasses.field(compare=False)
    identity: int | str
    options: tuple[tuple[str, Any], ...]
    file: Path | None  # Its errors are shown as messages, since a command shows no traceback.
    computation: str | None = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {**getattr(self.function, "keywords", {}), **dict(self.options)}

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        with _reported(self.file):
            return self.function(*arguments, **dict(self.options), **offered)


def bound(loss: str | Callable, own: Options) -> Bound | None:
    """A user's loss with the values of its options; None for a built-in one."""
    function, file = _resolved(loss)
    options = tuple(dataclasses.asdict(own).items())
    return (
        None
        if function is None
        else Bound(function, str(loss) if file else id(function), options, file)
    )


def options_of(loss: object, taken: Collection[str]) -> type[Options]:
    """A flag for each keyword-only parameter with a plain default, unless its name is `taken`."""
    function, file = _resolved(loss)
    fields = []
    for each in inspect.signature(function).parameters.values() if function else ():
        kind = type(each.default)
        if each.kind != each.KEYWORD_ONLY or kind not in (bool, int, float, str):
            continue
        if each.name not in taken:
            # A default of 1 for a margin does not mean that 0.5 is wrong.
            kind = float if kind is int and each.annotation not in (int, "int") else kind
            declared = option(each.default, "An option of your loss.", high=1e300)
            fields.append((each.name, kind, declared))
        elif file and each.name not in ("negatives", "x_max", "alpha"):
            raise JaxvecError(f"{file}: --{each.name} is a flag of jaxvec. Rename that option.")
    if not fields:
        return Options
    return dataclasses.make_dataclass("LossOptions", fields, bases=(_Own,), frozen=True)


@dataclasses.dataclass(frozen=True)
class _Own(Options):
    def __post_init__(self) -> None:
        """A whole number stays an int where the default is one, since it may be a shape."""
        super().__post_init__()
        for field in dataclasses.fields(self):
            if type(field.default) is int and (value := getattr(self, field.name)) % 1 == 0:
                object.__setattr__(self, field.name, int(value))


def _resolved(loss: object) -> tuple[Any, Path | None]:
    if loss is None or callable(loss) or loss in BUILT_IN:
        return loss if callable(loss) else None, None
    file, _, name = str(loss).rpartition(":")
    if not file or not name.isidentifier():
        raise JaxvecError(
            f"--loss must be {', '.join(BUILT_IN)} or FILE.py:FUNCTION, not {loss!r:.60}."
        )
    if not (path := path_of(file).absolute()).is_file():
        raise JaxvecError(f"--loss names {file}, and there is no such file.")
    if not callable(function := _names_in(path, path.read_bytes()).get(name)):
        raise JaxvecError(f"--loss names {name}, and {file} has no such function.")
    return function, path


def forget_files() -> None:
    """A loss's file then runs again, since what it imports or reads may have changed."""
    _names_in.cache_clear()


@functools.cache
def _names_in(path: Path, source: bytes) -> dict[str, Any]:
    """Runs the file once for each `source`. Like a script, it can import the files beside it.

    Those modules stay its own, since another loss's folder may have some of the same names.
    """
    folder, before = str(path.parent), set(sys.modules)
    sys.path.insert(0, folder)
    try:
        with _reported(path):
            return runpy.run_path(str(path))
    finally:
        sys.path.remove(folder)
        if folder not in sys.path:  # For what it imports only when it is called.
            sys.path.append(folder)
        for name in sys.modules.keys() - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            beside = path.parent / name.partition(".")[0]
            if name.partition(".")[0] not in before and beside in (
                file.parent / file.stem,
                *file.parents,
            ):
                del sys.modules[name]


@contextmanager
def _reported(file: Path | None) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not file:
            raise
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == str(file)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        reason = str(error).strip().partition("\n")[0]
        raise JaxvecError(f"{file}, line {line}: {type(error).__name__}: {reason}") from error
