"""Write vectors in another tool's format."""

import jaxvec
from jaxvec.cli.parsing import parse
from jaxvec.config import ExportOptions

USAGE = "jaxvec export VECTORS OUTPUT [--format=FORMAT]"


def main(arguments: list[str]) -> None:
    (source, output), given = parse(arguments, USAGE, [ExportOptions], 2, 2)
    jaxvec.export(jaxvec.load(source), output, **given)
