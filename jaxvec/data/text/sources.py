"""Finds the text that `--corpus` names, and streams it in pieces that split no token."""

import glob
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from jaxvec._io import files, owned, progress
from jaxvec.data.text import exported, named, treebank
from jaxvec.errors import JaxvecError

PIECE_CHARACTERS = 2**22


Texts = Iterable[tuple[str, Iterable[str]]]  # A name for messages, and text that ends a line.
Reader = Callable[[Path | zipfile.Path], Iterator[str]]


def texts(
    sources: Sequence[files.PathLike], encoding: str, between: str = "", raw: bool = False
) -> Texts:
    """Each file's text and then `between`. Every source is found before any is read.

    Unless it is wanted `raw`, the text of a CoNLL-U file is its sentences, one on each line.
    """

    def read(path: Path | zipfile.Path) -> Iterator[str]:
        """No window reaches from one file into the next."""
        part, parts = "\n", files.read_text(path, encoding, PIECE_CHARACTERS)
        if not raw and treebank.SUFFIX in map(str.lower, Path(path.name).suffixes):
            sentences = treebank.read(str(path), files.lines_of(str(path), parts))
            parts = (" ".join(each.words) + "\n" for each in sentences)
        for part in parts:
            yield part
        yield between if part.endswith("\n") else "\n" + between

    return [text for source in sources for text in _texts(os.fspath(source), read)]


def pieces(texts: Texts, boundaries: str) -> Iterator[str]:
    """All the text, in large pieces that each end on one of the characters in `boundaries`."""
    parts: list[str] = []
    size = 0
    for name, text in texts:
        for part in text:
            parts.append(part)
            size += len(part)
            if size >= PIECE_CHARACTERS:
                piece = "".join(parts)
                cut = max(map(piece.rfind, boundaries)) + 1
                parts, size = [piece[cut:]], len(piece) - cut
                if size >= PIECE_CHARACTERS:
                    raise JaxvecError(
                        f"{name} has over {PIECE_CHARACTERS:,} characters without a space. "
                        "Put spaces between its tokens."
                    )
                yield piece[:cut]
    yield "".join(parts)


def _texts(source: str, read: Reader) -> Iterator[tuple[str, Iterable[str]]]:
    """The name and the lazily read text of each file in a source."""
    if source == "docstrings" and is_name(source):
        yield source, named.docstrings()
        return
    for path in paths(source):
        if path.suffix.lower() == ".zip":
            yield str(path), _archive_text(path, read)
        else:
            yield str(path), read(path)


def is_name(source: str) -> bool:
    """Whether it stands for a built-in corpus. Text that lies under that name wins."""
    return source in ("docstrings", "text8") and not _found(source)


def paths(source: str) -> list[Path]:
    """The files that a path, a glob or `text8` stands for."""
    if source == "text8" and is_name(source):
        return [named.text8()]
    if not (found := _found(source)):
        raise JaxvecError(
            f"No file found at {source[:200]!r}, other than jaxvec's own. Give a file, a folder, a "
            "glob, `docstrings` or `text8`; in Python, text in memory goes in as lists of tokens."
        )
    return found


def _found(source: str) -> list[Path]:
    """Leaves out what jaxvec stores, and in a folder or a glob what it exports too."""
    given = files.path_of(source)
    if source and os.path.lexists(given):
        matches = [given]
    else:  # Path.glob takes no absolute pattern.
        matches = list(map(Path, glob.glob(source and str(given), recursive=True)))  # noqa: PTH207
    folders: set[Path] = set()
    found = {path for match in sorted(matches) for path in _files_below(match, folders)}
    kept = {path for path in found if not owned.owner(path)}
    if exports := sorted(filter(exported.is_exported, kept - {given})):
        shown = ", ".join(path.name for path in exports)
        progress.say(f"Left out of {source}, as vectors, reports or pictures: {shown:.200}.", True)
    return sorted(kept.difference(exports))


def _files_below(path: Path, folders: set[Path]) -> Iterator[Path]:
    """Follows links, but enters no folder twice."""
    if not path.is_dir():
        yield path
    elif path.resolve() not in folders:
        folders.add(path.resolve())
        for child in sorted(path.iterdir()):
            if _visible([child.name]):
                yield from _files_below(child, folders)


def _archive_text(path: Path, read: Reader) -> Iterator[str]:
    with files.reading(path) as stream, zipfile.ZipFile(stream) as archive:
        root = zipfile.Path(archive)
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            if member.flag_bits & 1:
                raise JaxvecError(f"{path} is encrypted. Unpack it first.")
            if not member.is_dir() and _visible(Path(member.filename).parts):
                yield from read(root / member.filename)


def _visible(parts: Iterable[str]) -> bool:
    """False for what file managers and version control leave beside users' files."""
    clutter = ("__MACOSX", "Thumbs.db", "desktop.ini")
    return not any(part.startswith(".") or part in clutter for part in parts)
