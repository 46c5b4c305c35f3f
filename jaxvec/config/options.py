"""How an option is declared and checked. The other files here, and the models, declare them."""

import dataclasses
import math
import numbers
import os
import types
import typing
from collections.abc import Container, Mapping
from typing import Any, Self

from jaxvec._io import spelling
from jaxvec.errors import JaxvecError


def option(
    default: Any,
    help: str,
    *,
    choices: tuple[str, ...] = (),
    low: float = -math.inf,
    high: float = 2**31 - 1,
    positive: bool = False,
    only: Mapping[str, Container] | None = None,
    asked_by: str | None = None,
    by_task: Mapping[str, Any] | None = None,
) -> Any:
    """A dataclass field that is a flag and a keyword.

    Args:
      default: its value if it is not given.
      help: a sentence for --help.
      choices: the strings that it may be.
      low, high, positive: the range of a number.
      only: the values of other flags under which it applies. The keys `data` and `trained` stand
        for those attributes of the model.
      asked_by: it applies only to models that have a field of this name.
      by_task: the probes' tasks that have another default.
    """
    limits = {"choices": choices, "low": low, "high": high, "positive": positive}
    scope = {"only": only or {}, "asked_by": asked_by, "by_task": by_task or {}}
    return dataclasses.field(default=default, metadata={"help": help, **scope, **limits})


def kinds(field: dataclasses.Field) -> list[Any]:
    """The types that a field takes, the one for the command line first."""
    is_union = typing.get_origin(field.type) in (types.UnionType, typing.Union)
    members = typing.get_args(field.type) if is_union else [field.type]
    return [typing.get_origin(member) or member for member in members]


def refuse_unknown(given: Mapping[str, object], known: list[str]) -> None:
    for name in given:
        if name not in known:
            close = spelling.closest(name, known)
            hint = f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."
            raise JaxvecError(f"There is no option {name!r}. {hint}")


@dataclasses.dataclass(frozen=True)
class Options:
    """A group of options that checks itself when it is made."""

    def __post_init__(self) -> None:
        for field in (each for each in dataclasses.fields(self) if each.metadata):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    @classmethod
    def names(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls)]

    @classmethod
    def take(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Moves this group's options out of `given`."""
        return {name: given.pop(name) for name in cls.names() if name in given}

    @classmethod
    def within(cls, others: "Options") -> dict[str, Any]:
        """This group's options, from a larger group."""
        return {name: getattr(others, name) for name in cls.names()}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        refuse_unknown(given, cls.names())
        return cls(**given)


def options_class(
    fields: Mapping[str, tuple[Any, dataclasses.Field]], base: type[Options] = Options
) -> type[Options]:
    """A group of these options, which are given by name with their types."""
    listed = [(name, kind, field) for name, (kind, field) in fields.items()]
    return (
        dataclasses.make_dataclass("Own", listed, bases=(base,), frozen=True) if listed else Options
    )


def _checked(field: dataclasses.Field, value: Any) -> Any:
    """The value as a plain Python one, if the field allows it."""
    kind, *others = kinds(field)
    limits = field.metadata

    def refuse(rule: str) -> typing.NoReturn:
        raise JaxvecError(f"--{field.name} must be {rule}, not {value!r:.60}.")

    if hasattr(value, "shape") or hasattr(value, "as_py"):  # From NumPy, JAX, pandas or Arrow.
        from jaxvec._io import objects

        value = objects.scalar(value)
    if any(other is Any or isinstance(value, other) for other in others):
        return value
    if kind is tuple:
        several = value if isinstance(value, list | tuple) else [value]
        if not all(isinstance(each, str | os.PathLike) for each in several):
            refuse("one or more strings or paths")
        return tuple(map(os.fspath, several))
    if kind is str and isinstance(value, os.PathLike):
        return os.fspath(value)
    if limits["choices"] and value not in limits["choices"]:
        refuse("one of " + ", ".join(limits["choices"]))
    if kind not in (int, float):
        return value if isinstance(value, kind) else refuse(f"a {kind.__name__}")
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value != value:
        refuse("a number")
    if kind is int and not isinstance(value, numbers.Integral):
        refuse("a whole number")
    number = kind(value)
    if limits["positive"] and number <= 0:
        refuse("above 0")
    if number < limits["low"]:
        refuse(f"at least {limits['low']:,}")
    if number > limits["high"]:
        refuse(f"at most {limits['high']:,}")
    return number
