"""Answer "A is to B as C is to what?"."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config import QueryOptions

USAGE = "jaxvec analogy VECTORS A B C (such as: man king woman)"


def main(arguments: list[str]) -> None:
    (source, a, b, c), given = parse(arguments, USAGE, [QueryOptions], 4, 4)
    for answer, cosine in jaxvec.load(source).analogy(a, b, c, **given):
        print(f"{cosine:6.3f}  {answer}")
