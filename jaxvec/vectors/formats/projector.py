"""A folder for TensorBoard's embedding projector."""

from pathlib import Path

import regex

from jaxvec._io import files, threads
from jaxvec.vectors.formats import text
from jaxvec.vectors.formats.fields import bands
from jaxvec.vectors.space import Vectors

_CONFIG = """embeddings {
  tensor_name: "vectors"
  tensor_path: "vectors.tsv"
  metadata_path: "metadata.tsv"
}
"""
# The projector drops a blank label, which shifts all later ones, and splits one at a tab.
_UNSEEN = regex.compile(r"^[\s\ufeff]+$|[\t\n\r\x1c-\x1f\ud800-\udfff]")


def paths(folder: Path) -> list[Path]:
    return [folder / name for name in ("vectors.tsv", "metadata.tsv", "projector_config.pbtxt")]


def write(vectors: Vectors, folder: Path) -> None:
    labels = (_UNSEEN.sub(_escaped, str(word)) or '""' for word in vectors.words)
    numbers = threads.mapped(lambda band: text.printed(band[1], "\t"), bands(vectors.matrix))
    values, names, config = (files.writing(path, parents=True) for path in paths(folder))
    with config as config_file, names as names_file, values as values_file:
        values_file.writelines(row + b"\n" for band in numbers for row in band)
        names_file.writelines(f"{label}\n".encode() for label in labels)
        config_file.write(_CONFIG.encode())


def _escaped(match: regex.Match) -> str:
    return "".join(f"\\u{ord(character):04x}" for character in match[0])
