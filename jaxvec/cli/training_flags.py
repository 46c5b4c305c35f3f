"""The flags of `train` and `sweep`, which depend on the models and the losses that they name."""

from collections.abc import Iterable
from typing import Any

from jaxvec import models
from jaxvec.cli.parsing import Defaults, has_others, wants_help
from jaxvec.config.options import Options
from jaxvec.runs.config import Config, built_in_options, model_named


def with_added(
    groups: list[type[Options]], arguments: list[str], named: Iterable[Any], losses: Iterable[Any]
) -> list[type[Options]]:
    """`groups`, and those that these models and losses bring.

    All built-in models are imported only for --help, or to say whose an unknown flag is.
    """
    prototypes = [model_named(each or models.DEFAULT) for each in named]
    groups = groups + [
        g for loss in losses for m in prototypes for g in Config.added_groups(m, loss)
    ]
    if wants_help(arguments) or has_others(arguments, groups):
        groups.append(built_in_options())
    return groups


def defaults_by_model(arguments: list[str]) -> Defaults:
    """For --help."""
    defaults: dict[str, dict[str, Any]] = {}
    for name in models.BUILT_IN if wants_help(arguments) else ():
        flags = Config.of({"model": name}).applicable()
        for flag, field in Config.declared().items():
            if flags.get(flag, field.default) != field.default and flag != "model":
                defaults.setdefault(flag, {})[name] = flags[flag]
    return defaults
