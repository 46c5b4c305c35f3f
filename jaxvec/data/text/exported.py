"""Tells jaxvec's exports, reports and pictures from text, where they lie in a corpus's folder."""

import re
from pathlib import Path

from jaxvec._io import files

_START = 2**16  # Bytes that are looked at.
# Files that are written together, so that the first tells of the others.
_SETS = [
    ("cooccurrence.bin", "vocab.txt"),
    ("projector_config.pbtxt", "vectors.tsv", "metadata.tsv"),
]
_FLOAT = rb"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
# Lists of codes or prices have numbers too, but vectors have long ones and negative ones.
_TRAINED = rb"(?=.*[ ,\t]-\d)(?=.{0,999}\.\d{6})"
_STARTS = [
    rb"\d+ \d+\n\S+ [^\n]*[\0-\x08\x0e-\x1f]",  # word2vec's binary
    rb"(?:\d+ \d+\n(?=.{0,999}\.\d)|%s)(?:\S+(?: %s){2,} ?\n){2}" % (_TRAINED, _FLOAT),
    _TRAINED + rb"[-+\d.e ,\t\n]*\Z",  # encoded sentences
    rb"\x93NUMPY|PK\x03\x04.{26}[\w/]+\.npy",
    rb"\x89PNG.{1,200}Matplotlib|%PDF-1\.4\n%\xac\xdc \xab\xba|<\?xml.{1,999}Matplotlib v",
    rb'<svg [^>]*style="font-family:sans-serif;text-anchor:middle;background:white"',
    rb"<!doctype html>\n.{1,200}content=\"default-src 'none'; script-src 'unsafe-inline' ",
    rb"% Needs \\usepackage\{booktabs\}\.\n",
    rb"[^\n]*(?:  seconds +seeds\n|\| seconds \| seeds \|\n|[,\"]own_covered[,\"])",
]
_EXPORT = re.compile(b"|".join(_STARTS), re.DOTALL)


def is_exported(path: Path) -> bool:
    """Sentences that a probe has tagged are not counted here, since they are a corpus too."""
    if any(path.name in names and path.with_name(names[0]).exists() for names in _SETS):
        return True
    if not path.is_file():
        return False
    with files.reading(path) as stream:
        return bool(_EXPORT.match(stream.read(_START)))
