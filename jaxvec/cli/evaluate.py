"""Score vectors on word similarity and analogies, or compare several."""

import math

import jaxvec
from jaxvec.cli.parsing import parse, taken
from jaxvec.cli.printing import Output, print_scores
from jaxvec.tool_options import EvaluationOptions, LoadOptions

USAGE = "jaxvec evaluate VECTORS [VECTORS ...] --similarity=FILE --analogy=FILE [--json]"


def main(arguments: list[str]) -> None:
    groups = [EvaluationOptions, LoadOptions, Output]
    sources, given = parse(arguments, USAGE, groups, 1, math.inf)
    as_json, loading = given.pop("json", False), taken(given, LoadOptions)
    named = {source: jaxvec.load(source, **loading) for source in sources}
    print_scores(
        jaxvec.evaluate(named if len(sources) > 1 else named[sources[0]], **given), as_json
    )
