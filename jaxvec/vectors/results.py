"""Opens a finished run. Each of its files is checked when it is first needed."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec._io import checksums, owned
from jaxvec.config.run import PAIRED
from jaxvec.errors import JaxvecError

_FIRST_WITH_CHECKSUMS = 5  # The version of the workdir.


class Results:
    """The files of the run in `folder`, whose config.json holds `record`."""

    def __init__(self, folder: Path, record: Mapping[str, Any]) -> None:
        self._folder, self._checked = folder.absolute(), set[str]()
        self._listed: dict[str, checksums.Listed] = {}
        if record["format_version"] < _FIRST_WITH_CHECKSUMS:
            self._expected = _expected(record["options"])
            return
        with undamaged(folder):
            self._listed = checksums.read(folder)
            self._expected = set(self._listed)
            if strange := self._expected - {*owned.RESULTS, owned.RECORD, owned.METRICS}:
                raise checksums.DamageError(f"{owned.CHECKSUMS} lists {min(strange)!r:.60}")
            if not {owned.RECORD, owned.WORDS} < self._expected:
                raise checksums.DamageError(f"{owned.CHECKSUMS} has changed")
            for name in self._expected.intersection(owned.RESULTS):
                checksums.check_size(folder, name, self._listed[name])
        self.path(owned.RECORD)

    def path(self, name: str) -> Path | None:
        """Where a file lies, or None if this kind of run has none."""
        path = self._folder / name
        with undamaged(self._folder):
            if name in self._listed and name not in self._checked:
                checksums.check(self._folder, name, self._listed[name])
                self._checked.add(name)
            if name in self._expected and not path.exists():
                raise checksums.DamageError(f"{name} is missing")
        return path if name in self._expected or (not self._listed and path.exists()) else None

    def json(self, name: str) -> Any:
        path = self.path(name)
        with undamaged(self._folder):
            return path and json.loads(path.read_bytes())

    def array(self, name: str, rows: int | None = None) -> Any:
        """`name`.npy, memory-mapped, or None. It may have to be a matrix of so many `rows`."""
        sparse = name == "vectors" and self.path(owned.SPARSE_VECTORS)
        if not (path := sparse or self.path(f"{name}.npy")):
            return None
        with undamaged(self._folder):
            if sparse:
                from scipy.sparse import load_npz

                matrix = load_npz(path)  # It allows no pickle.
                matrix.check_format()
            else:
                matrix = np.asarray(np.load(path, mmap_mode="r"))
            if rows is not None and (matrix.ndim != 2 or matrix.shape[0] != rows):
                raise ValueError(f"{rows} words, but {path.name} has shape {matrix.shape}")
        return matrix

    def params(self) -> Any:
        """The model's parameters as nested dicts and lists of arrays, or None."""
        tree, path = self.json(owned.PARAMS_TREE), self.path(owned.PARAMS)
        with undamaged(self._folder), np.load(path) if path else nullcontext({}) as own:

            def filled(node: Any) -> Any:
                if isinstance(node, dict):
                    return {key: filled(each) for key, each in node.items()}
                if isinstance(node, list):
                    return list(map(filled, node))
                return node and (own[node] if node in own else self.array(node))

            return filled(tree)


def _expected(options: Mapping[str, Any]) -> set[str]:
    """The files that a run with these options wrote, for the versions that kept no list."""
    sparse, tree = "dim" not in options, options.get("objective") == "hierarchical"
    written = {
        owned.WORDS: True,
        owned.METRICS: not sparse or "ngrams" in options,
        owned.PHRASES: options.get("phrases"),
        owned.CONTEXT_WORDS: options.get("context") in PAIRED,
        "counts.npy": True,
        "contexts.npy": not (sparse or tree or "max_length" in options),
        "biases.npy": "x_max" in options,
        "documents.npy": "doc2vec_mode" in options,
        "network.npy": "max_length" in options,
        "idf.npy": "ngrams" in options,
        **dict.fromkeys(["subwords.npy", "buckets.npy"], options.get("subwords")),
    }
    return {name for name, wanted in written.items() if wanted}


@contextmanager
def undamaged(folder: Path) -> Iterator[None]:
    """Names the run in any failure to read one of its files."""
    try:
        yield
    except PermissionError as error:
        raise JaxvecError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise JaxvecError(
            f"The run in {folder} is damaged ({error}). Copy it again, or delete it and retrain."
        ) from error
