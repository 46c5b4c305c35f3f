"""Corpora that have a name: `docstrings`, which needs no download, and `text8`."""

import importlib.util
import os
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from jaxvec._io import files

TEXT8_URL = "https://mattmahoney.net/dc/text8.zip"
TEXT8_HASH = "md5:f26f94c5209bc6159618bad4a559ff81"

_SKIPPED_FOLDERS = {"test", "tests", "idle_test", "site-packages", "dist-packages", "__pycache__"}
_PROSE = re.compile(r"[A-Za-z]{2} [A-Za-z]+ [A-Za-z]")


def text8() -> Path:
    """The text8 archive, downloaded on first use into $JAXVEC_CACHE or the user's cache."""
    return files.downloaded("text8", TEXT8_URL, TEXT8_HASH)


def docstrings() -> Iterator[str]:
    """The prose in the docstrings of the standard library, NumPy, SciPy and JAX.

    Yields one text a source file, a paragraph a line. Nothing is imported or parsed.
    """
    specs = [importlib.util.find_spec(name) for name in ("numpy", "scipy", "jax")]
    packages = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    for root in [Path(sysconfig.get_path("stdlib")), *packages]:
        for folder, subfolders, names in os.walk(root):
            subfolders[:] = sorted(set(subfolders) - _SKIPPED_FOLDERS)
            for name in sorted(name for name in names if name.endswith(".py")):
                source = Path(folder, name).read_text("utf-8", errors="ignore")
                paragraphs = "\n\n".join(source.split('"""')[1::2]).split("\n\n")
                yield "".join(
                    paragraph.replace("\n", " ") + "\n"
                    for paragraph in paragraphs
                    if ">>>" not in paragraph and _PROSE.search(paragraph)
                )
