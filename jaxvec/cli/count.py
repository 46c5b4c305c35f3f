"""Count co-occurrences into Stanford GloVe's two files."""

from dataclasses import dataclass

import jaxvec
from jaxvec._io.files import path_of
from jaxvec.cli.parsing import parse, require
from jaxvec.cli.train import Text
from jaxvec.config.options import option

USAGE = "jaxvec count --corpus=PATH --output=DIR [flags] (the defaults are those for glove)"


@dataclass(frozen=True)
class Places(Text):
    output: str | None = option(None, "The folder for vocab.txt and cooccurrence.bin.")
    overwrite: bool = option(False, "Replace those files if they exist.")


def main(arguments: list[str]) -> None:
    from jaxvec.api import COUNTING
    from jaxvec.runs.config import Config
    from jaxvec.vectors import stanford

    groups = [Places, *Config.groups().values()]
    _, given = parse(arguments, USAGE, groups, 0, 0, only=[*Places.names(), *COUNTING])
    require(given, USAGE, "corpus", "output")
    output, overwrite = given.pop("output"), given.pop("overwrite", False)
    stanford.refuse_taken(path_of(output), overwrite)  # Before the work, not only after it.
    counts = jaxvec.cooccurrence(**given)
    counts.save(output, overwrite=overwrite)
    print(f"{len(counts.cells.values):,} cells of {len(counts.words):,} words are in {output}")
