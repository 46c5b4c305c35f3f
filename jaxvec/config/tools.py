"""The options of queries, files, pictures, scores, sweeps and reports."""

import re
from dataclasses import dataclass

from jaxvec.config.options import Options, option
from jaxvec.config.run import TextOptions
from jaxvec.config.runtime import EncoderOptions, ScoreOptions
from jaxvec.errors import JaxvecError


@dataclass(frozen=True)
class LoadOptions(Options):
    limit: int | None = option(None, "Read only this many of the first words.", low=1)
    table: str | None = option(
        None,
        "A run's word vectors, its context vectors or their sum, in place of its own result.",
        choices=("word", "context", "sum"),
    )


@dataclass(frozen=True)
class QueryOptions(Options):
    top: int = option(10, "How many words to show.", low=1)


@dataclass(frozen=True)
class EncodeOptions(TextOptions, EncoderOptions):
    tokenizer: str | None = option(
        None,
        "In place of the run's own, or of `words`.",
        choices=("words", "simplified", "whitespace"),
    )
    fit_on: str | None = option(None, "Take IDF, frequencies and SIF's direction from this text.")
    sif_a: float = option(1e-3, "SIF weighs a word by a / (a + its frequency).", positive=True)
    expand_from: str | None = option(None, "Word vectors for the words that a run's encoder lacks.")


@dataclass(frozen=True)
class EvaluationOptions(ScoreOptions, EncodeOptions):
    sections: bool = option(True, "Also score each section of an analogy file.")
    progress: bool = option(True, "Say on standard error which columns are taken.")


@dataclass(frozen=True)
class OutputOptions(Options):
    overwrite: bool = option(False, "Replace the output if it exists.")


@dataclass(frozen=True)
class ExportOptions(OutputOptions):
    format: str | None = option(
        None,
        "Layout of the output: by default word2vec, but binary for a .bin and npz for a .npz.",
        choices=("word2vec", "word2vec_binary", "glove", "npz", "projector"),
    )


@dataclass(frozen=True)
class PlotOptions(OutputOptions, TextOptions):
    kind: str = option(
        "pca", "A map of words, or a run's loss curve.", choices=("pca", "tsne", "loss")
    )
    top: int | None = option(
        None,
        "Add this many frequent words. With none chosen: 100, or 3,000 on a page.",
        low=0,
        high=20_000,
    )
    neighbors: int = option(0, "Add this many neighbours of each chosen word.", low=0, high=1000)
    title: str = option("", "A heading.")
    seed: int = option(0, "Seed of the layout.", low=0)


@dataclass(frozen=True)
class ArcOptions(OutputOptions, TextOptions):
    sentence: int = option(1, "Which of the file's sentences, counted from 1.", low=1)


@dataclass(frozen=True)
class SweepOptions(Options):
    seeds: int = option(1, "Trials of each setting, from --seed on.", low=1, high=1000)
    workers: int | None = option(
        None, "Trials at a time: as many as the cores or GPUs hold.", low=1, high=1024
    )
    shard: str = option("0/1", "I/N runs every Nth trial from the Ith, which counts from 0.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"\d{1,9}/\d{1,9}", self.shard) or self.share.start >= self.share.step:
            raise JaxvecError(f"--shard must be I/N with I from 0 to N - 1, not {self.shard!r}.")

    @property
    def share(self) -> slice:
        index, count = map(int, self.shard.split("/"))
        return slice(index, None, count)


@dataclass(frozen=True)
class ReportOptions(Options):
    tune: tuple[str, ...] = option(
        (), "Choose this flag on half of the items, and report on the rest; may be repeated."
    )
    baseline: tuple[str, ...] = option(
        (), "FLAG=VALUE of the row to compare with, in place of the best; may be repeated."
    )
    test: str | None = option(
        None, "Test over these: seeds where rows have several.", choices=("seeds", "items")
    )
    items: str = option(
        "shared",
        "Score the items that all rows cover, or each row's own.",
        choices=("shared", "own"),
    )
    level: float = option(0.05, "Significance level, after correction.", positive=True, high=0.5)
    sections: bool = option(False, "Also report each section of an analogy file.")
