"""A folder's list of its files, with their sizes and checksums.

The checksum is XXH3, which is faster than reading the files, so a query need not wait for it.
"""

import json
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import xxhash

from jaxvec._io import files
from jaxvec._io.owned import CHECKSUMS

_AT_ONCE = 2**26  # Bytes that are mapped at a time.


class DamageError(ValueError):
    """A file is not as it was written."""


class Listed(NamedTuple):
    bytes: int
    xxh3: str


def write(folder: Path, paths: Mapping[str, Path]) -> None:
    """Lists the files in `folder`. `paths` tells where each name's content lies now."""
    listed = {name: _measured(path)._asdict() for name, path in paths.items()}
    with files.writing(folder / CHECKSUMS) as stream:
        stream.write(json.dumps(listed, indent=2).encode() + b"\n")


def write_all(folder: Path) -> None:
    """Lists every file below the folder."""
    paths = sorted(filter(Path.is_file, folder.rglob("*")))
    write(folder, {path.relative_to(folder).as_posix(): path for path in paths})


def read(folder: Path) -> dict[str, Listed]:
    """The folder's list, by the files' names."""
    try:
        listed = json.loads((folder / CHECKSUMS).read_bytes())
        return {name: Listed(**each) for name, each in listed.items()}
    except FileNotFoundError as error:
        raise DamageError(f"{CHECKSUMS} is missing") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise DamageError(f"{CHECKSUMS} has changed") from error


def check_size(folder: Path, name: str, listed: Listed) -> None:
    """The quick half of `check`."""
    if not (folder / name).exists():
        raise DamageError(f"{name} is missing")
    if (size := (folder / name).stat().st_size) != listed.bytes:
        raise DamageError(f"{name} has {size} bytes, and was written with {listed.bytes}")


def check(folder: Path, name: str, listed: Listed) -> None:
    """Raises DamageError if the file differs. One that merely cannot be read gives an OSError."""
    check_size(folder, name, listed)
    if _measured(folder / name) != listed:
        raise DamageError(f"{name} has changed since it was written")


def check_all(folder: Path) -> None:
    for name, listed in read(folder).items():
        check(folder, name, listed)


def _measured(path: Path) -> Listed:
    digest, size = xxhash.xxh3_64(), path.stat().st_size
    with path.open("rb") as file:
        for start in range(0, size, _AT_ONCE):
            length = min(_AT_ONCE, size - start)
            with mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ, offset=start) as part:
                digest.update(part)
    return Listed(size, digest.hexdigest())
