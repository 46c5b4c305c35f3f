"""Score vectors on word similarity and analogies."""

import json
from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config import EvaluationOptions
from jaxvec.options import Options, option

USAGE = "jaxvec evaluate VECTORS --similarity=FILE --analogy=FILE [--json]"


@dataclass(frozen=True)
class Output(Options):
    json: bool = option(False, "Print one JSON object a line.")


def main(arguments: list[str]) -> None:
    (source,), given = parse(arguments, USAGE, [EvaluationOptions, Output], 1, 1)
    as_json = given.pop("json", False)
    scores = jaxvec.evaluate(jaxvec.load(source), **given)
    width = max(len(score.dataset) for score in scores)
    for score in scores:
        if as_json:
            print(json.dumps(score._asdict()))
            continue
        value = "undefined"
        if score.value is not None:
            value = f"{score.value:.3f} [{score.low:.3f}, {score.high:.3f}]"
        coverage = f"{score.covered:,} of {score.total:,} items covered"
        print(f"{score.dataset:{width}}  {score.metric:8}  {value}  {coverage}")
