"""Write vectors in another tool's format."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import ExportOptions, LoadOptions

USAGE = "jaxvec export VECTORS OUTPUT [--format=FORMAT]"


def main(arguments: list[str]) -> None:
    (source, output), given = parse(arguments, USAGE, [ExportOptions, LoadOptions], 2, 2)
    vectors = jaxvec.load(source, **LoadOptions.take(given))
    jaxvec.export(vectors, output, **given)
