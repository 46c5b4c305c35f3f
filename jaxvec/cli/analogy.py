"""Answer "A is to B as C is to what?"."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.runtime import AnalogyOptions
from jaxvec.config.tools import LoadOptions, QueryOptions

USAGE = "jaxvec analogy VECTORS A B C (such as: man king woman)"


def main(arguments: list[str]) -> None:
    groups = [QueryOptions, AnalogyOptions, LoadOptions]
    (source, a, b, c), given = parse(arguments, USAGE, groups, 4, 4)
    vectors = jaxvec.load(source, **LoadOptions.take(given))
    for answer, score in vectors.analogy(a, b, c, **given):
        print(f"{score:6.3f}  {answer}")
