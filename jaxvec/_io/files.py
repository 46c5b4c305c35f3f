"""Reading users' files, compressed or not, and writing results whole or not at all."""

import bz2
import errno
import gzip
import io
import lzma
import os
import re
import tempfile
import threading
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from jaxvec._io import owned, signals
from jaxvec.errors import JaxvecError

PathLike = str | os.PathLike[str]

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_UNREADABLE = (
    OSError,
    EOFError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    NotImplementedError,
)
_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
_LONGEST_LINE = 2**24
_UNDECODED = re.compile("[\0\udc80-\udcff]")


def path_of(given: PathLike) -> Path:
    """Shells leave a `~` after `--flag=` as it is. Path.expanduser would raise on `~typo`."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def cache_folder(given: PathLike | None = None) -> Path:
    if given := given or os.environ.get("JAXVEC_CACHE"):
        return path_of(given)
    import platformdirs

    return platformdirs.user_cache_path("jaxvec")


def downloaded(name: str, url: str, checksum: str) -> Path:
    """A file in the cache folder, fetched and checked on first use."""
    import pooch

    try:
        return Path(pooch.retrieve(url, checksum, url.rpartition("/")[2], cache_folder()))
    except (OSError, ValueError) as error:
        raise JaxvecError(
            f"Could not download {name} into {cache_folder()}, which $JAXVEC_CACHE can change. "
            f"Try again, or fetch {url} yourself and give its path. The cause: {error}"
        ) from error


def refuse_taken(path: Path, overwrite: bool) -> None:
    """Refuses an output that would take the place of something that must stay."""
    if owner := owned.owner(path):
        raise JaxvecError(f"{path} is a name that {owner} needs. Choose another.")
    if path.exists() and not path.is_file():
        raise JaxvecError(f"Cannot write {path}: it is a folder, a pipe or a device, not a file.")
    if path.exists() and not overwrite:
        raise JaxvecError(f"{path} exists. Choose another name, or pass --overwrite.")


def free(given: PathLike, overwrite: bool) -> Path:
    """The path of an output, if it may be written. Ask before the work, not only after it."""
    if not (path := path_of(given)).parent.is_dir() or path.is_dir():
        raise JaxvecError(f"Cannot write {path}: give a file's name, in a folder that exists.")
    refuse_taken(path, overwrite)
    if not os.access(path.parent, os.W_OK):
        raise JaxvecError(f"Cannot write {path}: its folder is read-only.")
    return path


def all_free(given: Mapping[str, PathLike | None], overwrite: bool) -> None:
    """`free` for a command's outputs, by their flags. No two may be the same file."""
    flags: dict[Path, str] = {}
    for flag, name in given.items():
        if name and (other := flags.setdefault(free(name, overwrite).resolve(), flag)) != flag:
            raise JaxvecError(f"Give --{other} and --{flag} different files.")


def is_stream(path: Path) -> bool:
    """Whether it can be read only once, as a pipe or a terminal."""
    return path.exists() and not path.is_file() and not path.is_dir()


def refuse_streams(flag: str, names: Iterable[PathLike | None]) -> None:
    """For input that is read more than once, where a second reading would hang or find nothing."""
    for name in filter(None, names):
        if is_stream(path_of(name)):
            raise JaxvecError(
                f"--{flag}={name} is a pipe, and has to be read more than once. Save it to a file."
            )


@contextmanager
def room_in(folder: Path | None) -> Iterator[None]:
    """Names the folder, or else the temporary one, when what is written there does not fit."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        other = "choose another --workdir" if folder else "name another folder in $TMPDIR"
        raise JaxvecError(
            f"Cannot write in {folder or tempfile.gettempdir()}: {error.strerror}. "
            f"Make room there, or {other}."
        ) from error


@contextmanager
def scratch_file(folder: Path | None) -> Iterator[IO[bytes]]:
    """A file with no name in `folder`, or else in the temporary one."""
    with room_in(folder), tempfile.TemporaryFile(dir=folder) as file:
        yield file


@contextmanager
def reading(path: Path | zipfile.Path) -> Iterator[IO[bytes]]:
    """Opens a file for its decompressed bytes, and names it in any failure to read it."""
    try:
        decompressed = _OPENERS.get(path.suffix.lower(), lambda stream: stream)
        with path.open("rb") as raw, decompressed(raw) as stream:
            yield stream
    except _UNREADABLE as error:
        reason = (
            getattr(error, "strerror", None)
            or f"it is damaged or cut off, or packed in a way we cannot read ({error})"
        )
        raise JaxvecError(f"Cannot read {path}: {reason}.") from error


def read_text(
    path: Path | zipfile.Path, encoding: str = "utf-8", characters: int = 2**22
) -> Iterator[str]:
    """Streams a text file in pieces, with every line end as "\\n" and no byte-order mark."""
    remedy = "Name its encoding with --encoding (such as utf-16, cp1252 or gb18030)"
    with reading(path) as stream:
        # Bad bytes are let through and looked for afterwards, which gives their line.
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        line = 1
        try:
            piece = text.read(characters).removeprefix("\ufeff")
            while piece:
                suspect = "\0" in piece or not piece.isascii()
                if suspect and (bad := _UNDECODED.search(piece)):
                    line += piece.count("\n", 0, bad.start())
                    raise JaxvecError(
                        f"{path}, line {line}: this is binary data, or text that is not "
                        f"{encoding}. {remedy}, or leave the file out."
                    )
                yield piece
                line += piece.count("\n")
                piece = text.read(characters)
        except UnicodeError as error:
            raise JaxvecError(f"{path} is not {encoding} text. {remedy}.") from error


def lines_of(name: str, pieces: Iterable[str]) -> Iterator[str]:
    """The lines, without their ends, of text that `read_text` gives."""
    rest = ""
    for piece in pieces:
        *lines, rest = (rest + piece).split("\n")
        yield from lines
        if len(rest) > _LONGEST_LINE:
            raise JaxvecError(f"{name} has a line of over {_LONGEST_LINE:,} characters. Split it.")
    if rest:
        yield rest


@contextmanager
def durable(path: Path) -> Iterator[IO[bytes]]:
    """A new file that is on the disk when the block ends. The disk works while it is written."""
    done = threading.Event()
    with path.open("xb") as file, ThreadPoolExecutor(1) as pool:

        def keep_syncing() -> None:
            while not done.wait(0.1):
                os.fsync(file.fileno())

        syncing = pool.submit(keep_syncing)
        try:
            yield file
        finally:
            done.set()
        syncing.result()
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def writing(path: Path, parents: bool = False) -> Iterator[IO[bytes]]:
    """Opens a file that takes the place of `path` only once it is complete."""
    target = path.resolve()  # A link stays one, and the file that it leads to is replaced.
    partial = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with signals.cleaning(lambda: remove(partial)):
            if parents:
                target.parent.mkdir(parents=True, exist_ok=True)
            with durable(partial) as raw:
                if compressed := _OPENERS.get(path.suffix.lower()):
                    with compressed(raw, "wb") as stream:
                        yield stream
                else:
                    yield raw
            partial.replace(target)
    except OSError as error:
        raise JaxvecError(f"Cannot write {path}: {error.strerror or error}.") from error


def remove(path: Path) -> None:
    """Deletes a file that was left over, if it is there and can be deleted."""
    with suppress(OSError):
        path.unlink()
