"""Find the documents of a doc2vec run that are nearest to a text."""

import math

import jaxvec
from jaxvec.cli.encode import OwnLoss
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import QueryOptions
from jaxvec.errors import JaxvecError

USAGE = 'jaxvec documents WORKDIR "TEXT" ["TEXT" ...]'


def main(arguments: list[str]) -> None:
    (source, *texts), given = parse(arguments, USAGE, [QueryOptions, OwnLoss], 2, math.inf)
    vectors = jaxvec.load(source, given.pop("loss", None))
    documents, queries = vectors.documents, jaxvec.encode(vectors, texts)
    if unknown := [text for text, query in zip(texts, queries, strict=True) if not query.any()]:
        raise JaxvecError(f"No word of {unknown[0]!r:.60} is in the vocabulary.")
    for text, answers in zip(texts, documents.neighbors(queries, **given), strict=True):
        print(text)
        for row, cosine in answers:
            print(f"  {cosine:6.3f}  line {int(row) + 1}")
