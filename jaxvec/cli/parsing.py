"""Makes absl flags from the option dataclasses, and parses a command line with them."""

import dataclasses
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from absl import flags

from jaxvec._io import spelling
from jaxvec.config.options import Options, kinds
from jaxvec.errors import JaxvecError

Defaults = Mapping[str, Mapping[str, Any]]  # For each flag, the models with another default.

_DEFINE: dict[type, Callable[..., object]] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
    tuple: flags.DEFINE_multi_string,
}


class _Flags(flags.FlagValues):
    def read_flags_from_files(self, argv: Sequence[str], force_gnu: bool = True) -> list[str]:
        """A flag file may start with a byte-order mark, and have a space in place of `=`."""
        lines = []
        for line in super().read_flags_from_files(argv, force_gnu):
            if line in argv:
                lines.append(line)
            elif (line := line.removeprefix("\ufeff").strip()) and not line.startswith("#"):
                lines.append(re.sub(r"^(--\w+)\s*[=\s]\s*", r"\1=", line))
        return lines


def _defined(
    groups: Iterable[type[Options]], only: Collection[str] | None, defaults: Defaults | None = None
) -> flags.FlagValues:
    values = _Flags()
    values.set_gnu_getopt()
    for field in (each for group in groups for each in dataclasses.fields(group)):
        if field.name not in values and (not only or field.name in only):
            choices = "|".join(field.metadata["choices"])
            help = " ".join([*([f"<{choices}>"] if choices else []), field.metadata["help"]])
            others = {**field.metadata["by_task"], **(defaults or {}).get(field.name, {})}
            help += "".join(f" For {name}: {value}." for name, value in others.items())
            default = None if field.default == () else field.default
            _DEFINE[kinds(field)[0]](field.name, default, help, flag_values=values)
    return values


def _read(values: flags.FlagValues, arguments: list[str], known_only: bool = False) -> list[str]:
    try:
        return values(["jaxvec", *arguments], known_only)[1:]
    except flags.UnrecognizedFlagError as error:
        close = spelling.closest(error.flagname, values)
        hint = f"Did you mean --{close[0]}?" if close else "See --help."
        raise JaxvecError(f"There is no flag --{error.flagname}. {hint}") from error
    except RecursionError as error:  # From absl's search for a similar name.
        raise JaxvecError("A flag has a name that is far too long. See --help.") from error
    except (flags.Error, UnicodeError) as error:
        raise JaxvecError(f"Cannot read the flags: {error}. See --help.") from error


def peek(arguments: list[str], groups: Iterable[type[Options]], *names: str) -> list[Any]:
    """The values of some flags, which decide what other flags there are."""
    _read(values := _defined(groups, names), arguments, known_only=True)
    return [values[name].value for name in names]


def value_of(field: dataclasses.Field, text: str) -> Any:
    """Reads text as the field's flag would. `auto` and `none` leave an optional one unset."""
    if type(None) in kinds(field) and text.lower() in ("auto", "none"):
        return None
    values = flags.FlagValues()
    _DEFINE[kinds(field)[0]](field.name, None, "", flag_values=values)
    _read(values, [f"--{field.name}={text}"])
    return values[field.name].value


def wants_help(arguments: list[str]) -> bool:
    return bool({"-h", "--help"} & set(arguments))


def has_others(arguments: list[str], groups: Iterable[type[Options]]) -> bool:
    """Whether there are flags that none of the groups has."""
    return any(each.startswith("-") for each in _read(_defined(groups, None), arguments, True))


def parse(
    arguments: list[str],
    usage: str,
    groups: Iterable[type[Options]],
    least: int,
    most: float,
    only: Collection[str] | None = None,
    defaults: Defaults | None = None,
) -> tuple[list[str], dict[str, Any]]:
    """From `least` to `most` positional arguments, and the flags that were given."""
    values = _defined(groups, only, defaults)
    if wants_help(arguments):
        print(f"Usage: {usage}\n\nFlags, which --flagfile=FILE can also give, one a line:")
        print(values.get_help().strip().partition("\n")[2])
        sys.exit(0)
    positional = _read(values, arguments)
    if len(positional) > most:
        raise JaxvecError(f"Unexpected argument {positional[int(most)]!r}. Usage: {usage}")
    if len(positional) < least:
        raise JaxvecError(f"An argument is missing. Usage: {usage}")
    return positional, {name: values[name].value for name in values if values[name].present}


def require(given: Mapping[str, Any], usage: str, *names: str) -> None:
    for name in names:
        if not given.get(name):
            raise JaxvecError(f"--{name} is required. Usage: {usage}")
