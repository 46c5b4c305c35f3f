"""Pull vectors toward their synonyms', and write them to a file."""

from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.options import Options, option
from jaxvec.config.tools import ExportOptions, LoadOptions
from jaxvec.downstream.thesaurus.options import RetrofitOptions

USAGE = "jaxvec retrofit VECTORS OUTPUT [--lexicon=FILE]"


@dataclass(frozen=True)
class Lexicon(Options):
    lexicon: str | None = option(None, "A word and its synonyms on each line, in WordNet's place.")


def main(arguments: list[str]) -> None:
    groups = [Lexicon, RetrofitOptions, LoadOptions, ExportOptions]
    (source, output), given = parse(arguments, USAGE, groups, 2, 2)
    vectors, writing = jaxvec.load(source, **LoadOptions.take(given)), ExportOptions.take(given)
    jaxvec.export(jaxvec.retrofit(vectors, **given), output, **writing)
