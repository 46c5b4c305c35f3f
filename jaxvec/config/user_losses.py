"""A loss from outside the package, and the flags that it brings."""

import dataclasses
import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from jaxvec.config import loading
from jaxvec.config.options import Options, option, options_class
from jaxvec.errors import JaxvecError

BUILT_IN = ("negative_sampling", "glove")
_OFFERED = ("negatives", "x_max", "alpha")  # Flags whose values a loss may ask for.


def advice(losses: Iterable[object]) -> str:
    """On a flag that does not apply. It may have been meant for a loss."""
    own = any(not loading.is_built_in(each, BUILT_IN) for each in losses)
    return (
        "Leave it out, or if it is an option of your loss, rename that." if own else "Leave it out."
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Bound:
    """A user's loss with its options' values. No two are equal, so no earlier trace is reused."""

    function: Callable
    options: Mapping[str, Any]

    @property
    def keywords(self) -> dict[str, Any]:
        return {**getattr(self.function, "keywords", {}), **self.options}

    def __call__(self, *arguments: Any, **offered: Any) -> Any:
        return self.function(*arguments, **self.options, **offered)


def bound(loss: str | Callable, flags: Mapping[str, Any]) -> Bound | None:
    """A user's loss with the values that a run's `flags` had for its options; None if built in."""
    if not (function := _function(loss)):
        return None
    return Bound(function, {n: flags[n] for n in declare_options(loss, ()).names() if n in flags})


def declare_options(loss: object, taken: Collection[str]) -> type[Options]:
    """A flag for each keyword-only parameter with a plain default, unless its name is `taken`."""
    function, fields = _function(loss), {}
    for each in inspect.signature(function).parameters.values() if function else ():
        kind = type(each.default)
        if each.kind != each.KEYWORD_ONLY or kind not in (bool, int, float, str):
            continue
        if each.name not in taken and each.name not in _OFFERED:
            # A default of 1 for a margin does not mean that 0.5 is wrong.
            kind = float if kind is int and each.annotation not in (int, "int") else kind
            fields[each.name] = kind, option(each.default, "An option of your loss.", high=1e300)
        elif (file := loading.file_of(loss)) and each.name not in _OFFERED:
            raise JaxvecError(f"{file}: --{each.name} is a flag of jaxvec. Rename that option.")
    return options_class(fields, _WholeNumbers)


@dataclasses.dataclass(frozen=True)
class _WholeNumbers(Options):
    def __post_init__(self) -> None:
        """A whole number stays an int where the default is one, since it may be a shape."""
        super().__post_init__()
        for field in dataclasses.fields(self):
            if type(field.default) is int and (value := getattr(self, field.name)) % 1 == 0:
                object.__setattr__(self, field.name, int(value))


def _function(loss: object) -> Callable | None:
    if isinstance(found := loading.loaded("loss", loss, BUILT_IN), str | None):
        return None
    if not callable(found):
        raise JaxvecError(f"--loss must be a function, not {found!r:.60}.")
    return found
