"""A run's metrics and scores: in memory, as JSON lines in the workdir, and for TensorBoard."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jaxvec._io import files, owned
from jaxvec.vectors import stored
from jaxvec.vectors.trained import merged_history


class MetricWriter(NamedTuple):
    folder: Path | None  # None if nothing is stored.
    rows: dict[str, list[dict[str, Any]]]  # By the name of their file.
    board: Any = None

    def write(self, name: str, row: Mapping[str, Any]) -> None:
        self.rows[name].append(dict(row))
        if self.folder:
            path = self.folder / name
            with files.room_in(self.folder), path.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps(row) + "\n")
        for tag, value in row.items() if self.board else ():
            if tag != "words" and value is not None:
                self.board.add_scalar(tag, value, row["words"])

    def history(self) -> list[dict[str, Any]]:
        return merged_history(self.rows[owned.METRICS], self.rows[owned.SCORES])


@contextmanager
def writer(
    folder: Path | None, tensorboard: bool = False, words: int = 0
) -> Iterator[MetricWriter]:
    """A run that resumes after `words` drops the rows that it will write again."""
    rows = {n: _rewound(folder / n, words) if folder else [] for n in (owned.METRICS, owned.SCORES)}
    with ExitStack() as stack:
        board = None
        if folder and tensorboard:
            from tensorboardX import SummaryWriter

            # Without a suffix, a file begun in the same second would be overwritten.
            options: Any = {"purge_step": words and words + 1, "filename_suffix": f".{words:015}"}
            board = stack.enter_context(SummaryWriter(str(folder / owned.TENSORBOARD), **options))
        yield MetricWriter(folder, rows, board)


def _rewound(path: Path, words: int) -> list[dict[str, Any]]:
    kept = [row for row in stored.read_rows(path) if words and row["words"] <= words]
    if path.exists():
        with files.writing(path) as stream:
            stream.writelines(f"{json.dumps(row)}\n".encode() for row in kept)
    return kept
