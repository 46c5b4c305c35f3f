"""Draw a map of words, or a run's loss curve."""

import math
from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.options import Options, option
from jaxvec.config.tools import LoadOptions, PlotOptions
from jaxvec.errors import JaxvecError

USAGE = "jaxvec plot VECTORS OUTPUT.png|svg|pdf|html [WORD ...] [flags]"


@dataclass(frozen=True)
class Chosen(Options):
    words: str | None = option(None, "A file of words to show, in place of those on the line.")
    arrow: tuple[str, ...] = option((), "Words to join by arrows, as big,bigger; may be repeated.")
    arrows: str | None = option(None, "A file with such words on each line, in place of --arrow.")


def main(arguments: list[str]) -> None:
    groups = [Chosen, PlotOptions, LoadOptions]
    (source, output, *words), given = parse(arguments, USAGE, groups, 2, math.inf)
    arrows = [[word.strip() for word in each.split(",")] for each in given.pop("arrow", [])]
    for name, listed in ("words", words), ("arrows", arrows):
        if listed and given.setdefault(name, listed) is not listed:
            raise JaxvecError(f"Give the {name} on the command line or in --{name}, not both.")
    jaxvec.plot(source, output, **given)
