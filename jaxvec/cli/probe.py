"""Train a tagger, classifier or parser on vectors, beside the same on random ones."""

from dataclasses import dataclass

import jaxvec
from jaxvec._io import files
from jaxvec.cli.encode import OwnLoss
from jaxvec.cli.parsing import parse, require
from jaxvec.cli.printing import Output, print_beside_random, print_scores
from jaxvec.config.options import Options, option
from jaxvec.config.tools import LoadOptions, OutputOptions
from jaxvec.downstream.probes.options import ProbeOptions

USAGE = "jaxvec probe ner|pos|classify|parse VECTORS --train=FILE --test=FILE [--json]"


@dataclass(frozen=True)
class Results(Output, OutputOptions):
    save: str | None = option(None, "Write the first seed's probe to this file, for `apply`.")
    predictions: str | None = option(None, "Write what it makes of the test file to this one.")


def main(arguments: list[str]) -> None:
    groups: list[type[Options]] = [ProbeOptions, LoadOptions, OwnLoss, Results]
    flags = [name for group in groups for name in group.names() if name != "task"]
    (task, source), given = parse(arguments, USAGE, groups, 2, 2, only=flags)
    require(given, USAGE, "train")
    results = Results(**Results.take(given))
    files.all_free({"save": results.save, "predictions": results.predictions}, results.overwrite)
    vectors = jaxvec.load(source, given.pop("loss", None), **LoadOptions.take(given))
    probe = jaxvec.probe(task, vectors, **given)
    if results.json:
        print_scores(probe.scores, as_json=True)
    else:
        print_beside_random(probe.scores, probe.task.options)
    if results.save:
        probe.save(results.save, results.overwrite)
    if results.predictions:
        probe.write(probe.predictions, results.predictions, results.overwrite)
