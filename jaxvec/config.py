"""Every option, defined once. Each is a flag and a keyword of the same name. Imports no JAX."""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jaxvec.errors import JaxvecError
from jaxvec.options import Options, option, refuse_unknown

MAX_WINDOW = 1000
TEXT_ONLY = ["tokenizer", "encoding"]  # These mean nothing for token lists.

_SAMPLED = {"objective": ("negative",)}
_WINDOWED = {"context": ("symmetric", "left", "right")}


@dataclass(frozen=True)
class TextOptions(Options):
    encoding: str = option("utf-8", "Encoding of the text files, as Python names it.")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError) as error:
            raise JaxvecError(
                f"--encoding={self.encoding} is no text encoding. Try utf-8, utf-16 or cp1252."
            ) from error


@dataclass(frozen=True)
class CorpusOptions(TextOptions):
    tokenizer: str = option(
        "words",
        "`words` normalises, lower-cases and drops punctuation; `whitespace` only splits.",
        choices=("words", "whitespace"),
    )
    min_count: int = option(5, "Rarer words get no vector.", low=1)
    max_vocab: int | None = option(None, "Keep at most this many words.", low=1)
    unknown: str | None = option(None, "Map rare words to this token instead of dropping them.")


@dataclass(frozen=True)
class WindowOptions(Options):
    context: str = option(
        "symmetric",
        "Where a word's contexts lie; `line` is all of its line, as for baskets of items.",
        choices=("symmetric", "left", "right", "line"),
    )
    window: int = option(5, "Farthest context.", low=1, high=MAX_WINDOW, only=_WINDOWED)
    window_weights: str = option(
        "ramp",
        "`ramp` weighs near contexts more, as word2vec's random window does.",
        choices=("ramp", "flat"),
        only=_WINDOWED,
    )
    sample: float | None = option(
        None, "Subsampling threshold: 0.001, or more on a tiny corpus; 0 for none.", low=0, high=1
    )


@dataclass(frozen=True)
class ModelOptions(Options):
    model: str = option("skipgram", "What predicts what.", choices=("skipgram", "cbow"))
    objective: str = option(
        "negative",
        "How a prediction is scored.",
        choices=("negative", "hierarchical", "softmax"),
    )
    dim: int = option(100, "Length of a vector.", low=1)
    cbow_gradient: str = option(
        "undivided",
        "`undivided` gives each context word the whole gradient of the mean, as word2vec does.",
        choices=("undivided", "true"),
        only={"model": ("cbow",)},
    )
    path_slots: float | None = option(
        None,
        "Room for tree nodes, over the mean need; paths that overflow it are sampled.",
        positive=True,
        high=64,
        only={"objective": ("hierarchical",)},
    )


@dataclass(frozen=True)
class NoiseOptions(Options):
    negatives: int = option(5, "Negatives for each pair.", low=1, high=1000, only=_SAMPLED)
    noise_exponent: float = option(
        0.75, "Negatives are drawn by count to this power.", low=-4, high=4, only=_SAMPLED
    )
    shared_negatives: int | None = option(
        None,
        "Negatives that a tile of tokens shares; 0 draws them for each pair, as in the paper.",
        low=0,
        high=4096,
        only=_SAMPLED,
    )
    loss: str | Callable = option(
        "negative_sampling",
        "The loss on sampled scores; in Python, also your own function.",
        choices=("negative_sampling",),
        only=_SAMPLED,
    )


@dataclass(frozen=True)
class OptimizerOptions(Options):
    epochs: int = option(5, "Passes over the corpus.", low=1, high=10**6)
    optimizer: str = option("sgd", "The row-wise update.", choices=("sgd", "adagrad", "adam"))
    learning_rate: float | None = option(None, "Starting rate, on the summed loss.", positive=True)
    schedule: str | Callable = option(
        "linear",
        "How the rate falls; in Python, also an optax schedule from progress (0 to 1) to a factor.",
        choices=("linear", "cosine", "constant"),
    )
    batch_size: int | None = option(None, "Tokens in one step of one device.", low=1, high=2**22)
    tile_size: int | None = option(
        None, "Consecutive tokens that are scored together.", low=1, high=4096
    )
    halo: bool | None = option(
        None,
        "Score the pairs that cross a tile's edge, instead of weighting up those inside it.",
        only={"model": ("skipgram",)},
    )
    max_move: float = option(1.0, "Farthest that a row moves in one step; 0 for no cap.", low=0)
    seed: int = option(0, "Seed of everything random.", low=0)


@dataclass(frozen=True)
class RuntimeOptions(Options):
    """No part of a run's identity."""

    devices: int | None = option(None, "Cores or accelerators to train on.", low=1)
    progress: bool = option(True, "Show counts and a progress bar on standard error.")


@dataclass(frozen=True)
class QueryOptions(Options):
    top: int = option(10, "How many words to show.", low=1)


@dataclass(frozen=True)
class EvaluationOptions(TextOptions):
    similarity: tuple[str, ...] = option((), "A file of word pairs with scores; may be repeated.")
    analogy: tuple[str, ...] = option((), "A file of four-word analogies; may be repeated.")
    restrict_vocab: int = option(300_000, "Use only this many of the most frequent words.", low=1)


@dataclass(frozen=True)
class ExportOptions(Options):
    format: str = option(
        "word2vec", "Layout of the file.", choices=("word2vec", "word2vec_binary", "glove")
    )
    overwrite: bool = option(False, "Replace the file if it exists.")


@dataclass(frozen=True)
class Config:
    """All the options of a run. One that is None is chosen once the corpus is known."""

    corpus: CorpusOptions
    window: WindowOptions
    model: ModelOptions
    noise: NoiseOptions
    optimizer: OptimizerOptions
    runtime: RuntimeOptions

    @classmethod
    def groups(cls) -> dict[str, Any]:
        return {field.name: field.type for field in dataclasses.fields(cls)}

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Config":
        """Refuses an option that is unknown, out of range or foreign to the model."""
        config = cls(**{name: group() for name, group in cls.groups().items()})
        refuse_unknown(given, [field.name for field, _ in config._fields()])
        config = config.replace(**given)
        for field, _ in config._fields():
            if given.get(field.name) is not None and (other := config._excludes(field)):
                raise JaxvecError(f"--{field.name} does not apply with {other}. Leave it out.")
        return config

    def replace(self, **values: Any) -> "Config":
        def updated(group: Options) -> Options:
            return dataclasses.replace(
                group, **{n: values[n] for n in group.names() if n in values}
            )

        return Config(**{name: updated(getattr(self, name)) for name in self.groups()})  # type: ignore[arg-type]

    def applicable(self) -> dict[str, Any]:
        """The options that apply to this model, by name."""
        return {field.name: value for field, value in self._fields() if not self._excludes(field)}

    def _fields(self) -> Iterator[tuple[dataclasses.Field, Any]]:
        for group in (getattr(self, name) for name in self.groups()):
            yield from ((field, getattr(group, field.name)) for field in dataclasses.fields(group))

    def _excludes(self, field: dataclasses.Field) -> str | None:
        """The setting, if any, under which `field` means nothing."""
        values = {other.name: value for other, value in self._fields()}
        for name, allowed in field.metadata["only"].items():
            if values[name] not in allowed:
                return f"--{name}={values[name]}"
        return None
