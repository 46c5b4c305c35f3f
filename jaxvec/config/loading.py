"""Loads what a flag names as FILE.py:NAME: a model, loss, optimiser, sampler or callback."""

import functools
import inspect
import runpy
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from jaxvec._io.files import path_of
from jaxvec.errors import JaxvecError


def file_of(value: object) -> Path | None:
    """The file in a FILE.py:NAME, or None for any other value."""
    file, _, name = value.rpartition(":") if isinstance(value, str) else ("", "", "")
    return path_of(file).absolute() if file and name.isidentifier() else None


def is_built_in(value: object, names: Collection[str]) -> bool:
    return isinstance(value, str) and value in names


def loaded(flag: str, value: Any, built_in: Collection[str]) -> Any:
    """The object that FILE.py:NAME names. An object or a `built_in` name stays as it is."""
    if not isinstance(value, str) or value in built_in:
        return value
    if not (path := file_of(value)):
        choices = f"one of {', '.join(built_in)}, or " if built_in else ""
        raise JaxvecError(f"--{flag} must be {choices}FILE.py:NAME, not {value!r:.60}.")
    file, _, name = value.rpartition(":")
    if not path.is_file():
        raise JaxvecError(f"--{flag} names {file}, and there is no such file.")
    if (found := _names_in(path, path.read_bytes()).get(name)) is None:
        raise JaxvecError(f"--{flag} names {name}, and {file} has no such function or object.")
    return found


def refuse_signature(function: Any, what: str, *parameters: str) -> None:
    """Refuses a user's function that cannot be called with these positional arguments."""
    try:
        inspect.signature(function).bind(*parameters)
    except TypeError as error:
        raise JaxvecError(f"{what} must take ({', '.join(parameters)}): {error}.") from error


def forget_files() -> None:
    """Each file then runs again, since what it imports or reads may have changed."""
    _names_in.cache_clear()


@functools.cache
def _names_in(path: Path, source: bytes) -> dict[str, Any]:
    """Runs the file once for each `source`."""
    with _beside([path], first=True):
        try:
            return runpy.run_path(str(path))
        except Exception as error:
            raise _located(error, [path]) or _at(
                path, getattr(error, "lineno", 1), error
            ) from error


@contextmanager
def running(values: Iterable[object]) -> Iterator[None]:
    """For a block that calls code from the FILE.py:NAMEs among `values`.

    That code can import the modules beside it. Its errors become messages with the file and the
    line, since a command shows no traceback.
    """
    paths = list(filter(None, map(file_of, values)))
    with _beside(paths, first=False):
        try:
            yield
        except Exception as error:
            if located := _located(error, paths):
                raise located from error
            raise


@contextmanager
def _beside(paths: list[Path], first: bool) -> Iterator[None]:
    """Like a script, a file can import those beside it. Neither they nor the folder stay behind."""
    folders, before = [path.parent for path in paths], set(sys.modules) if paths else set()
    added = [str(folder) for folder in folders if first or str(folder) not in sys.path]
    place = 0 if first else len(sys.path)
    sys.path[place:place] = added
    try:
        yield
    finally:
        for folder in added:
            sys.path.remove(folder)
        for name in sys.modules.keys() - before if paths else ():
            package = name.partition(".")[0]
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            homes = file.parent / file.stem, *file.parents
            if package not in before and any(folder / package in homes for folder in folders):
                del sys.modules[name]


def _located(error: Exception, paths: list[Path]) -> JaxvecError | None:
    """The error at the last line of these files that it passed through, if there is one."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [(Path(frame.f_code.co_filename), line) for frame, line in frames]
    own = [place for place in places if place[0] in paths]
    return _at(*own[-1], error) if own else None


def _at(path: Path, line: int, error: Exception) -> JaxvecError:
    kind = "" if isinstance(error, JaxvecError) else f"{type(error).__name__}: "
    reason = str(error).strip().partition("\n")[0]
    return JaxvecError(f"{path}, line {line}: {kind}{reason}")
