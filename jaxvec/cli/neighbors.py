"""Show the nearest words by cosine."""

import math
from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.options import Options, option
from jaxvec.config.tools import LoadOptions, QueryOptions

USAGE = "jaxvec neighbors VECTORS WORD [WORD ...] [--plus=WORD] [--minus=WORD]"


@dataclass(frozen=True)
class Sum(Options):
    plus: tuple[str, ...] = option((), "Add this word to each query; may be repeated.")
    minus: tuple[str, ...] = option((), "Subtract this word from each query; may be repeated.")


def main(arguments: list[str]) -> None:
    groups = [QueryOptions, Sum, LoadOptions]
    (source, *words), given = parse(arguments, USAGE, groups, 2, math.inf)
    vectors, plus = jaxvec.load(source, **LoadOptions.take(given)), given.pop("plus", [])
    queries = [[word, *plus] for word in words]
    for query, neighbors in zip(queries, vectors.neighbors(queries, **given), strict=True):
        print(" - ".join([" + ".join(query), *given.get("minus", [])]))
        for neighbor, cosine in neighbors:
            print(f"  {cosine:6.3f}  {neighbor}")
