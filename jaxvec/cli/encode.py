"""Turn each line of a text into a vector."""

from dataclasses import dataclass

import jaxvec
from jaxvec._io.files import path_of
from jaxvec.cli.parsing import parse
from jaxvec.config.options import Options, option
from jaxvec.config.tools import EncodeOptions, LoadOptions, OutputOptions

USAGE = "jaxvec encode VECTORS INPUT OUTPUT.npy|npz|txt|tsv|csv [--encoder=ENCODER]"


@dataclass(frozen=True)
class OwnLoss(Options):
    loss: str | None = option(None, "FILE.py:FUNCTION, if a doc2vec run was trained with it.")


def main(arguments: list[str]) -> None:
    from jaxvec.downstream.sentences import output

    groups = [EncodeOptions, LoadOptions, OwnLoss, OutputOptions]
    (source, text, name), given = parse(arguments, USAGE, groups, 3, 3)
    output.check(path := path_of(name), given.pop("overwrite", False))
    vectors = jaxvec.load(source, given.pop("loss", None), **LoadOptions.take(given))
    output.write(path, matrix := jaxvec.encode(vectors, text, **given))
    print("{:,} rows of dimension {:,} are in {}".format(*matrix.shape, name))
