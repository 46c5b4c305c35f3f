"""Train vectors on a corpus."""

from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse, peek, require
from jaxvec.config.options import Options, option
from jaxvec.config.runtime import CacheOptions
from jaxvec.errors import JaxvecError

USAGE = "jaxvec train --corpus=PATH --workdir=DIR [flags] (quote a glob, or repeat --corpus)"


@dataclass(frozen=True)
class Text(Options):
    corpus: tuple[str, ...] = option(
        (), "A file, folder, glob or archive of text, `docstrings` or `text8`; may be repeated."
    )


@dataclass(frozen=True)
class Places(Text):
    cooccurrence: str | None = option(None, "Stanford's cooccurrence.bin, in place of --corpus.")
    vocab: str | None = option(None, "Its vocab.txt, if that does not lie beside it.")
    workdir: str | None = option(None, "The folder for this run's config, metrics and vectors.")


def main(arguments: list[str]) -> None:
    from jaxvec.cli.training_flags import defaults_by_model, with_added
    from jaxvec.runs.config import Config

    groups = [Places, *Config.groups().values()]
    model, loss = peek(arguments, groups, "model", "loss")
    groups = with_added(groups, arguments, [model], [loss])
    _, given = parse(arguments, USAGE, groups, 0, 0, defaults=defaults_by_model(arguments))
    require(given, USAGE, "workdir")
    if "cooccurrence" in given or "vocab" in given:
        require(given, USAGE, "cooccurrence")
        if "corpus" in given:
            raise JaxvecError("Give --corpus or --cooccurrence, not both.")
        cache = {name: given[name] for name in CacheOptions.names() if name in given}
        paths = given.pop("cooccurrence"), given.pop("vocab", None)
        given["corpus"] = jaxvec.read_cooccurrence(*paths, **cache)
    require(given, USAGE, "corpus")
    vectors = jaxvec.train(**given)
    words, dim = vectors.matrix.shape
    print(f"{words:,} vectors of dimension {dim} are in {given['workdir']}")
