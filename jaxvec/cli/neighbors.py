"""Show the nearest words by cosine."""

import math

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config import QueryOptions

USAGE = "jaxvec neighbors VECTORS WORD [WORD ...]"


def main(arguments: list[str]) -> None:
    (source, *words), given = parse(arguments, USAGE, [QueryOptions], 2, math.inf)
    vectors = jaxvec.load(source)
    answers = [vectors.most_similar(word, **given) for word in words]
    for word, neighbors in zip(words, answers, strict=True):
        print(word)
        for neighbor, cosine in neighbors:
            print(f"  {cosine:6.3f}  {neighbor}")
