"""Tag, classify or parse new text with a saved probe."""

import jaxvec
from jaxvec._io import files
from jaxvec.cli.encode import OwnLoss
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import LoadOptions, OutputOptions
from jaxvec.downstream.probes.options import ApplyOptions

USAGE = "jaxvec apply PROBE VECTORS INPUT OUTPUT (a sentence on each line, .conll or .conllu)"


def main(arguments: list[str]) -> None:
    groups = [ApplyOptions, LoadOptions, OwnLoss, OutputOptions]
    (saved, source, text, output), given = parse(arguments, USAGE, groups, 4, 4)
    files.free(output, overwrite := given.pop("overwrite", False))
    vectors = jaxvec.load(source, given.pop("loss", None), **LoadOptions.take(given))
    probe = jaxvec.load_probe(saved, vectors)
    probe.write(sentences := probe.apply(text, **given), output, overwrite)
    print(f"{len(sentences):,} sentences are in {output}")
