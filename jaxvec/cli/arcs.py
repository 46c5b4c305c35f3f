"""Draw a sentence's dependency arcs."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import ArcOptions

USAGE = "jaxvec arcs TREES.conllu OUTPUT.svg [--sentence=N]"


def main(arguments: list[str]) -> None:
    (source, output), given = parse(arguments, USAGE, [ArcOptions], 2, 2)
    jaxvec.draw_arcs(source, output, **given)
