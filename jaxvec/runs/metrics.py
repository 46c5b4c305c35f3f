"""A run's metrics and scores: JSON lines in the workdir, and TensorBoard's events if asked."""

import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jaxvec._io import files, owned
from jaxvec.vectors import stored


class Journal(NamedTuple):
    folder: Path | None  # None if nothing is kept.
    board: Any = None

    def write(self, name: str, row: Mapping[str, Any]) -> None:
        if self.folder:
            with (
                files.room_in(self.folder),
                (self.folder / name).open("a", encoding="utf-8") as stream,
            ):
                stream.write(json.dumps(row) + "\n")
        for tag, value in row.items() if self.board else ():
            if tag != "words" and value is not None:
                self.board.add_scalar(tag, value, row["words"])


@contextmanager
def journal(folder: Path | None, tensorboard: bool, words: int) -> Iterator[Journal]:
    """A run that resumes after `words` drops the rows that it will write again."""
    with ExitStack() as stack:
        board = None
        if folder:
            for name in owned.METRICS, owned.SCORES:
                _rewind(folder / name, words)
        if folder and tensorboard:
            from tensorboardX import SummaryWriter

            # Without a suffix, a file begun in the same second would be overwritten.
            options: Any = {"purge_step": words and words + 1, "filename_suffix": f".{words:015}"}
            board = stack.enter_context(SummaryWriter(str(folder / owned.TENSORBOARD), **options))
        yield Journal(folder, board)


def _rewind(path: Path, words: int) -> None:
    if path.exists():
        kept = [row for row in stored.read_rows(path) if words and row["words"] <= words]
        with files.writing(path) as stream:
            stream.writelines(f"{json.dumps(row)}\n".encode() for row in kept)
