"""Train vectors on a corpus."""

from dataclasses import dataclass

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.options import Options, option

USAGE = "jaxvec train --corpus=PATH --workdir=DIR [flags] (quote a glob, or repeat --corpus)"


@dataclass(frozen=True)
class Places(Options):
    corpus: tuple[str, ...] = option(
        (), "A file, folder, glob or archive of text, `docstrings` or `text8`; may be repeated."
    )
    workdir: str | None = option(None, "The folder for this run's config, metrics and vectors.")


def main(arguments: list[str]) -> None:
    _, given = parse(arguments, USAGE, [Places, *Config.groups().values()], 0, 0)
    for name in Places.names():
        if not given.get(name):
            raise JaxvecError(f"--{name} is required. Usage: {USAGE}")
    vectors = jaxvec.train(**given)
    words, dim = vectors.matrix.shape
    print(f"{words:,} vectors of dimension {dim} are in {given['workdir']}")
