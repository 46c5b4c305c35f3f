"""Score vectors on word similarity, analogies and sentence pairs, or compare several."""

import math
from typing import Any

import jaxvec
from jaxvec.cli.encode import OwnLoss
from jaxvec.cli.parsing import parse
from jaxvec.cli.printing import Output, print_scores
from jaxvec.config.tools import EvaluationOptions, LoadOptions
from jaxvec.downstream.thesaurus.options import WordNetOptions

USAGE = "jaxvec evaluate VECTORS [VECTORS ...] --similarity=FILE --analogy=FILE [--json]"


def main(arguments: list[str]) -> None:
    groups = [EvaluationOptions, LoadOptions, WordNetOptions, OwnLoss, Output]
    sources, given = parse(arguments, USAGE, groups, 1, math.inf)
    as_json, loading = given.pop("json", False), LoadOptions.take(given)
    wordnet, loss = jaxvec.WordNet(given.pop("wordnet", None)), given.pop("loss", None)

    def opened(source: str) -> Any:
        measure = source.removeprefix("wordnet:")
        return (
            jaxvec.load(source, loss, **loading) if measure == source else wordnet.baseline(measure)
        )

    named = {source: opened(source) for source in sources}
    print_scores(
        jaxvec.evaluate(named if len(sources) > 1 else named[sources[0]], **given), as_json
    )
