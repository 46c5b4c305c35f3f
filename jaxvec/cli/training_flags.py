"""The flags of `train` and `sweep`, which depend on the models and the losses that they name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from jaxvec import models
from jaxvec.cli.parsing import Defaults, has_others, wants_help
from jaxvec.config.options import Options, option
from jaxvec.runs import record
from jaxvec.runs.config import Config, built_in_options, model_named


@dataclass(frozen=True)
class _Choices(Options):
    model: str = option(
        models.DEFAULT,
        "The kind of vectors. Or yours, as FILE.py:CLASS.",
        choices=(*models.BUILT_IN,),
    )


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
        groups = [_Choices, *groups, built_in_options()]
    return groups


def defaults_by_model(arguments: list[str]) -> Defaults:
    """For --help."""
    defaults: dict[str, dict[str, Any]] = {}
    for name in models.BUILT_IN if wants_help(arguments) else ():
        config = Config.of({"model": name})
        usual = record.defaults(config) | {"model": name}
        for flag, value in config.applicable().items():
            if value != usual[flag]:
                defaults.setdefault(flag, {})[name] = value
    return defaults
