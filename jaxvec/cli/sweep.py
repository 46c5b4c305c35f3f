"""Train and score a grid of settings, over several seeds."""

import dataclasses
import shlex
from dataclasses import dataclass
from typing import Any

import jaxvec
from jaxvec.cli.parsing import parse, peek, require, value_of
from jaxvec.cli.printing import Output
from jaxvec.cli.train import Text
from jaxvec.config.options import option, refuse_unknown
from jaxvec.config.tools import LoadOptions, SweepOptions
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.errors import JaxvecError

USAGE = "jaxvec sweep --corpus=PATH --workdir=DIR --vary=FLAG=A,B [--seeds=N] [flags of train]"


@dataclass(frozen=True)
class Grid(Text):
    workdir: str | None = option(None, "The folder for the sweep and all its trials.")
    vary: tuple[str, ...] = option((), "A flag and its values, as dim=50,100; may be repeated.")
    probe: tuple[str, ...] = option(
        (), 'A probe to score with, as "ner --train=A --test=B"; may be repeated.'
    )


def main(arguments: list[str]) -> None:
    from jaxvec.cli.training_flags import defaults_by_model, with_added
    from jaxvec.runs.config import Config

    groups = [Grid, SweepOptions, Output, LoadOptions, *Config.groups().values()]
    model, loss, varied = peek(arguments, groups, "model", "loss", "vary")
    texts = _split(varied or [])
    named = [
        *arguments,
        *(f"--{name}={texts[name][0]}" for name in texts if name not in Config.declared()),
    ]
    groups = with_added(groups, named, texts.get("model", [model]), texts.get("loss", [loss]))
    every = (field for group in reversed(groups) for field in dataclasses.fields(group))
    fields = {field.name: field for field in every if field.name != "limit"}
    _, given = parse(arguments, USAGE, groups, 0, 0, fields, defaults_by_model(arguments))
    require(given, USAGE, "workdir", *([] if "corpus" in texts else ["corpus"]))
    refuse_unknown(texts, list(fields))
    vary: Any = {name: [value_of(fields[name], each) for each in texts[name]] for name in texts}
    given["probe"] = list(map(_probe, given.get("probe", ())))
    as_json = given.pop("json", False)
    report = jaxvec.sweep(**{"corpus": None, **given, "vary": vary})
    print(report.text("json" if as_json else "terminal"))


def _probe(line: str) -> dict[str, Any]:
    usage = '--probe="TASK --train=FILE --test=FILE [flags of probe]"'
    try:
        arguments = shlex.split(line)
    except ValueError as error:
        raise JaxvecError(f"Cannot read --probe={line}: {error}. Usage: {usage}") from error
    (task,), given = parse(arguments, usage, [ProbeOptions], 1, 1)
    return given | {"task": task}


def _split(varied: list[str]) -> dict[str, list[str]]:
    """A flag that is varied twice gets the values of both."""
    texts: dict[str, list[str]] = {}
    for each in varied:
        name, _, listed = each.partition("=")
        if not (values := [value.strip() for value in listed.split(",") if value.strip()]):
            raise JaxvecError(f"--vary takes a flag and its values, as dim=50,100, not {each!r}.")
        texts.setdefault(name.strip().lstrip("-"), []).extend(values)
    return texts
