"""A sweep's folder. Each file is named by a digest of what it stands for, so hosts never clash."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxvec._io import files, owned
from jaxvec.errors import JaxvecError
from jaxvec.evaluation.outcomes import Outcome

FORMAT_VERSION = 2
SCORING = ["analogy_method", "restrict_vocab", "table", "encoder"]  # Varied without training again.
BY_CONTENT = ["corpus", "loss", "init_from"]  # An entry's `inputs` stand for these.


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class Entry(NamedTuple):
    """A trial, scored in one way."""

    trial: str  # The name of its workdir.
    settings: dict[str, Any]  # Its corpus and every flag that applies; None is automatic.
    inputs: dict[str, Any]  # Digests of the corpus, of --init_from and of users' functions.
    given: list[str]  # The settings that the user chose,
    varied: list[str]  # and those of them that were varied.
    random: bool  # Whether the seed matters.
    place: tuple[float, int]  # When it was first planned, and where in that grid.

    @property
    def name(self) -> str:
        return f"{self.trial}-{digest([self.settings[name] for name in SCORING])[:6]}"


class Store(NamedTuple):
    folder: Path

    def workdir(self, trial: str) -> Path:
        return self.folder / owned.TRIALS / trial

    def plan(self, entry: Entry) -> None:
        if not (path := self.folder / owned.ENTRIES / f"{entry.name}.json").exists():
            return _write(path, entry._asdict())
        # A name leaves defaults out, so it would stay the same if a new version changed one.
        before = _read(path, Entry._fields)["settings"]
        for name in before.keys() & entry.settings.keys() - set(BY_CONTENT):
            if before[name] != entry.settings[name]:
                raise JaxvecError(
                    f"{self.folder} was begun when --{name} had the default {before[name]}. "
                    "Choose another --workdir."
                )
        return None

    def entries(self) -> list[Entry]:
        paths = (self.folder / owned.ENTRIES).glob("*.json")
        found = [Entry(**_read(path, Entry._fields)) for path in paths]
        return sorted(found, key=lambda entry: entry.place)

    def scored(self, entry: Entry, items: str) -> Path:
        """Where the outcome lies for the set with this digest."""
        return self.folder / owned.OUTCOMES / entry.name / f"{items}.npz"

    def write_outcome(self, entry: Entry, items: str, outcome: Outcome) -> None:
        arrays: Any = {name: each for name, each in outcome._asdict().items() if each is not None}
        with files.writing(self.scored(entry, items), parents=True) as stream:
            np.savez_compressed(stream, **arrays)

    def outcomes(self, entry: Entry) -> dict[str, Outcome]:
        """By the digest of their set."""
        found = {}
        for path in self.scored(entry, "").parent.glob("*.npz"):
            try:
                with np.load(path, allow_pickle=False) as arrays:
                    found[path.stem] = Outcome(**{**arrays, "dataset": str(arrays["dataset"])})
            except (ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error) as error:
                raise JaxvecError(f"{path} is damaged. Delete it, and sweep again.") from error
        return found

    def failure(self, entry: Entry) -> dict[str, Any] | None:
        """Its `message`, and whether it is `final`: another try would end the same."""
        path = self._failed(entry)
        return _read(path, ("message", "final")) if path.exists() else None

    def write_failure(self, entry: Entry, message: str | None, final: bool = False) -> None:
        if message is None:
            self._failed(entry).unlink(missing_ok=True)
        else:
            _write(self._failed(entry), {"message": message, "final": final})

    def _failed(self, entry: Entry) -> Path:
        return self.folder / owned.FAILURES / f"{entry.name}.json"


def _write(path: Path, facts: Mapping[str, Any]) -> None:
    with files.writing(path, parents=True) as stream:
        stream.write(json.dumps({"format_version": FORMAT_VERSION, **facts}, indent=2).encode())


def _read(path: Path, fields: Collection[str]) -> dict[str, Any]:
    try:
        facts = json.loads(path.read_bytes())
        newer = facts.pop("format_version") > FORMAT_VERSION
        if not newer and facts.keys() != set(fields):
            raise KeyError(fields)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise JaxvecError(f"{path} is damaged. Delete it, and sweep again.") from error
    if newer:
        raise JaxvecError(f"{path} was written by a newer jaxvec. Upgrade to open it.")
    return facts
