"""The names of the files that jaxvec stores, and whether a path is one of them.

Such a path is never read as a corpus, and never taken for an output or another workdir.
"""

import json
import re
from pathlib import Path

RECORD = "config.json"
CHECKSUMS = "checksums.json"
FLAGS = "repeat.flags"
METRICS = "metrics.jsonl"
SCORES = "scores.jsonl"
TENSORBOARD = "tensorboard"
CHECKPOINTS = "checkpoints"
WORDS = "words.json"
CONTEXT_WORDS = "context_words.json"  # Only where the contexts are not the words.
PHRASES = "phrases.json"
VECTORS = "vectors.npy"  # Gets its name last: a run is finished once it exists.
SPARSE_VECTORS = "vectors.npz"  # In place of VECTORS.
PARAMS_TREE = "params.json"  # For each of a model's parameters, the array that holds it.
PARAMS = "params.npz"  # Those that are no other result.
UNFINISHED = "unfinished"
ARRAYS = "counts", "contexts", "biases", "documents", "subwords", "buckets", "network", "idf"

# The files that the vectors of a finished run are made of.
RESULTS = (
    *(WORDS, CONTEXT_WORDS, PHRASES, PARAMS_TREE, PARAMS),
    *(f"{name}.npy" for name in ARRAYS),
    *(VECTORS, SPARSE_VECTORS),
)
OF_RUN = (CHECKPOINTS, FLAGS, METRICS, SCORES, TENSORBOARD, CHECKSUMS, *RESULTS, RECORD)

TRIALS, ENTRIES, OUTCOMES, FAILURES = OF_SWEEP = "trials", "entries", "outcomes", "failures"
CACHED_COUNTS = "counts-1"  # The number is the version of the layout.

_ENTRY = re.compile(r"\w+-[0-9a-f]{12}-[0-9a-f]{6}\.json")
_CACHED = re.compile(r"[0-9a-f]{64}(\.\w+)?")


def is_run(folder: Path) -> bool:
    """Whether the folder has a run's record. Other programs write a config.json too."""
    try:
        return {"format_version", "options", "corpus"} <= json.loads(
            (folder / RECORD).read_bytes()
        ).keys()
    except (OSError, ValueError, AttributeError):
        return False


def is_sweep(folder: Path) -> bool:
    return any(_ENTRY.fullmatch(path.name) for path in (folder / ENTRIES).glob("*.json"))


def owner(path: Path) -> str | None:
    """Names the run, sweep or cache that keeps this path, or would. It need not exist yet."""
    path = path.resolve()
    for part in path, *path.parents:
        name, folder = part.name.lower(), part.parent  # Some file systems ignore case.
        if name in (*OF_RUN, UNFINISHED) and is_run(folder):
            return f"the run in {folder}"
        # A trial is an ordinary workdir, whose files are its own.
        if name in OF_SWEEP and (name != TRIALS or part == path) and is_sweep(folder):
            return f"the sweep in {folder}"
        if folder.name == CACHED_COUNTS and _CACHED.fullmatch(name):
            return f"the cache in {folder}"
    return None
