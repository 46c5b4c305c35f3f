"""Name the word that does not belong with the others."""

import math

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import LoadOptions

USAGE = "jaxvec odd VECTORS WORD WORD WORD [WORD ...]"


def main(arguments: list[str]) -> None:
    (source, *words), given = parse(arguments, USAGE, [LoadOptions], 4, math.inf)
    print(jaxvec.load(source, **given).odd_one_out(words))
