"""The options of where a run trains and how it is scored, which may change when it resumes."""

import re
from dataclasses import dataclass
from typing import Any

from jaxvec.config.options import Options, option
from jaxvec.config.run import COUNTED, IN_TEXT, TRAINED
from jaxvec.errors import JaxvecError


@dataclass(frozen=True)
class AnalogyOptions(Options):
    analogy_method: str = option(
        "3cosadd", "How an analogy is answered.", choices=("3cosadd", "3cosmul"), only=TRAINED
    )


@dataclass(frozen=True)
class EncoderOptions(Options):
    encoder: str | None = option(
        None,
        "How a sentence becomes a vector: mean, tfidf_mean, sif, ids, one_hot, bow, tfidf, or by "
        "default the run's own model, if that has an encoder.",
        only=TRAINED,
    )


@dataclass(frozen=True)
class ColumnOptions(Options):
    word_columns: str | None = option(
        None,
        "The columns of a pair or an analogy, by name or from 1, as 2,3.",
        only=TRAINED,
    )
    score_column: str | int | None = option(
        None, "The column of a pair's score, by name or from 1.", only=TRAINED
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.word_columns is not None and self.word_columns.count(",") not in (1, 3):
            raise JaxvecError("--word_columns takes two columns between commas, or four.")


@dataclass(frozen=True)
class ScoreOptions(AnalogyOptions, EncoderOptions, ColumnOptions):
    relatedness: tuple[str, ...] = option(
        (), "A file of scored sentence pairs; may be repeated.", only=TRAINED
    )
    similarity: tuple[str, ...] = option(
        (),
        "A file of scored word pairs, `wordsim353` or `simlex999`; may be repeated.",
        only=TRAINED,
    )
    analogy: tuple[str, ...] = option(
        (), "A file of four-word analogies, or `google`; may be repeated.", only=TRAINED
    )
    restrict_vocab: int = option(
        300_000, "Score only this many of the most frequent words.", low=1, only=TRAINED
    )


@dataclass(frozen=True)
class RuntimeOptions(Options):
    devices: int | None = option(
        None,
        "Cores or accelerators to train on, in all processes.",
        low=1,
        high=4096,
        only=TRAINED,
    )
    parallel: str | None = option(
        None,
        "`replicas` merge now and then; `exact` splits one copy of the tables across the devices.",
        choices=("replicas", "exact"),
        only=TRAINED,
    )
    deterministic: bool = option(
        False, "Repeat bit for bit on a GPU too, more slowly.", only=TRAINED
    )
    checkpoint_seconds: float = option(300.0, "Time between two checkpoints.", low=0, only=TRAINED)
    progress: bool = option(True, "Show counts and a progress bar on standard error.")


@dataclass(frozen=True)
class HostOptions(Options):
    coordinator: str | None = option(None, "HOST:PORT of process 0, to join others.", only=TRAINED)
    processes: int | None = option(None, "How many processes join there.", low=1, only=TRAINED)
    process_id: int | None = option(None, "Which of them this is, from 0.", low=0, only=TRAINED)
    cluster: str | None = option(
        None,
        "Take those three from this kind of cluster.",
        choices=("slurm", "ompi", "k8s", "gcetpu", "gketpu"),
        only=TRAINED,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        given = [each is not None for each in (self.coordinator, self.processes, self.process_id)]
        if any(given) and not all(given) and not self.cluster:
            raise JaxvecError(
                "Give --coordinator, --processes and --process_id together, or --cluster."
            )
        if self.coordinator is not None and not re.fullmatch(r".+:\d{1,5}", self.coordinator):
            raise JaxvecError(f"--coordinator must be HOST:PORT, not {self.coordinator!r:.60}.")
        if (self.process_id or 0) >= (self.processes or 2**31):
            raise JaxvecError(f"--process_id counts from 0, so it must be below {self.processes}.")

    @property
    def several(self) -> bool:
        return bool(self.coordinator or self.cluster)


@dataclass(frozen=True)
class WatchOptions(ScoreOptions):
    held_out: tuple[str, ...] = option(
        (),
        "Text whose loss is reported during training.",
        only={**TRAINED, "data": ("windows", "pairs", "cooccurrence", "sentences"), **IN_TEXT},
    )
    callback: str | Any | None = option(
        None, "FILE.py:FUNCTION, to call with the vectors and the metrics so far.", only=TRAINED
    )
    score_every: float = option(
        1.0, "Epochs between two such reports or calls.", positive=True, only=TRAINED
    )
    tensorboard: bool = option(
        False, "Also write metrics and scores for TensorBoard.", only=TRAINED
    )

    @property
    def scored(self) -> bool:
        return bool(self.held_out or self.similarity or self.analogy or self.relatedness)

    @property
    def pauses(self) -> bool:
        return self.scored or self.callback is not None


@dataclass(frozen=True)
class CacheOptions(Options):
    memory_gb: float = option(
        2.0, "Memory for counting; more is spilled to disk.", low=1e-4, only=COUNTED
    )
    cache_dir: str | None = option(
        None, "Where counts are kept: $JAXVEC_CACHE, or the user's cache folder.", only=COUNTED
    )
    cache_gb: float = option(10.0, "Room for older counts there.", low=0, only=COUNTED)


RUNTIME = [
    name
    for group in (RuntimeOptions, HostOptions, WatchOptions, CacheOptions)
    for name in group.names()
]
