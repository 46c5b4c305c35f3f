"""Show the cosine of two words."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import LoadOptions

USAGE = "jaxvec similarity VECTORS WORD WORD"


def main(arguments: list[str]) -> None:
    (source, a, b), given = parse(arguments, USAGE, [LoadOptions], 3, 3)
    print(f"{jaxvec.load(source, **given).similarity(a, b):.4f}")
