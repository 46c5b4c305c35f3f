"""The options that make a run what it is. Each is a flag and a keyword. Imports no JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from jaxvec.config.options import Options, option
from jaxvec.errors import JaxvecError

MAX_WINDOW = 1000
TEXT_ONLY = ["tokenizer", "encoding"]  # These mean nothing for token lists.

OPTIMIZERS = ("sgd", "adagrad", "adam")
DENSE_OPTIMIZERS = ("adam", "sgd", "same")
SAMPLERS = ("unigram", "in_batch")

PAIRED = ("dependency", "pairs")  # Contexts that are no words of the vocabulary.

# The conditions under which a flag applies. `data` and `trained` are attributes of the model.
IN_TEXT = {"context": ("symmetric", "left", "right", "line")}
TRAINED = {"trained": (True,)}
COUNTED = {"data": ("cooccurrence",)}
_BY_WORD = ("windows", "pairs", "cooccurrence")
_SAMPLED = {"data": ("windows", "pairs", "documents", "sentences"), "objective": ("negative",)}
_SUBSAMPLED = {"data": (*_BY_WORD, "documents")}
_WINDOWED = {**_SUBSAMPLED, "context": ("symmetric", "left", "right")}
_SHORTCUT = {"textbook": (False,)}
_PHRASES = {"phrases": range(1, 9)}


@runtime_checkable
class InMemory(Protocol):
    """`jaxvec.Vectors`, which cannot be imported here."""

    words: Any
    matrix: Any
    trained: Any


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
        "`words` normalises, lower-cases and drops punctuation; `simplified` also folds "
        "Chinese to that script; `whitespace` only splits.",
        choices=("words", "simplified", "whitespace"),
        only={"context": (*IN_TEXT["context"], "dependency")},
    )
    min_count: int = option(5, "Rarer words get no vector.", low=1)
    max_vocab: int | None = option(None, "Keep at most this many words.", low=1)
    max_tokens: int | None = option(None, "Read only this many tokens.", low=1, high=2**62)
    unknown: str | None = option(
        None,
        "Map rare words to this token instead of dropping them.",
        only={"data": (*_BY_WORD, "documents", "sentences"), **IN_TEXT},
    )
    phrases: int = option(
        0, "Passes that join pairs of words, as in new_york.", low=0, high=8, only=IN_TEXT
    )
    phrase_score: str = option(
        "word2phrase",
        "How a pair is scored.",
        choices=("word2phrase", "npmi", "gensim"),
        only=_PHRASES,
    )
    phrase_threshold: float | None = option(
        None, "Join pairs above this: 100, 0.5 and 10 for those scores.", only=_PHRASES
    )
    phrase_min_count: int = option(5, "Rarer pairs are never joined.", low=1, only=_PHRASES)


@dataclass(frozen=True)
class WindowOptions(Options):
    context: str = option(
        "symmetric",
        "Where a word's contexts lie; `line` is all of its line, as for baskets of items. "
        "`dependency` reads the corpus as CoNLL-U, and `pairs` as lines of a word and its context.",
        choices=(*IN_TEXT["context"], *PAIRED),
        only={"data": _BY_WORD},
    )
    window: int = option(5, "Farthest context.", low=1, high=MAX_WINDOW, only=_WINDOWED)
    window_weights: str = option(
        "ramp",
        "`ramp` is word2vec's random window, and `harmonic` is 1/distance.",
        choices=("ramp", "flat", "harmonic"),
        only=_WINDOWED,
    )
    sample: float | None = option(
        None,
        "Subsampling threshold: 0.001, or more on a tiny corpus; 0 for none.",
        low=0,
        high=1,
        only=_SUBSAMPLED,
    )
    max_count: float | None = option(
        None, "Cap each co-occurrence count at this.", positive=True, high=1e30, only=COUNTED
    )
    max_length: int = option(
        24,
        "Train on this many words of each sentence.",
        low=2,
        high=1000,
        only={"data": ("sentences",)},
    )


@dataclass(frozen=True)
class ModelOptions(Options):
    model: str | Any = option(
        None, "The kind of vectors: a built-in one, or yours as FILE.py:CLASS."
    )
    objective: str = option(
        "negative",
        "How a prediction is scored.",
        choices=("negative", "hierarchical", "softmax"),
        asked_by="objective",
    )
    textbook: bool = option(
        False,
        "The paper's own algorithm, with none of jaxvec's shortcuts: each pair's own negatives, "
        "and whole paths, windows and words. It is several times slower.",
    )
    dim: int = option(100, "Length of a vector.", low=1)
    init_from: str | InMemory | None = option(
        None,
        "Start from this workdir or vector file, or in Python these Vectors, and keep all words.",
        only={**TRAINED, "data": _BY_WORD, **IN_TEXT},
    )
    add_context: bool = option(
        False,
        "Give each word's vector plus its vector as a context.",
        asked_by="add_context",
        only=IN_TEXT,
    )
    path_slots: float | None = option(
        None,
        "Room for tree nodes, over the mean need; paths that overflow it are sampled.",
        positive=True,
        high=64,
        asked_by="path_slots",
        only={"objective": ("hierarchical",), **_SHORTCUT},
    )
    loss: str | Callable = option(
        "negative_sampling",
        "Or your own, as FILE.py:FUNCTION, whose keyword-only options become flags.",
        asked_by="loss_function",
        only={"objective": ("negative",)},
    )


@dataclass(frozen=True)
class NoiseOptions(Options):
    negatives: int = option(5, "Negatives for each pair.", low=1, high=1000, only=_SAMPLED)
    sampler: str | Any = option(
        "unigram",
        "Where negatives come from. Or yours, as FILE.py:NAME: weights, or a function.",
        choices=SAMPLERS,
        only=_SAMPLED,
    )
    noise_exponent: float = option(
        0.75,
        "Negatives are drawn by count to this power.",
        low=-4,
        high=4,
        only={**_SAMPLED, "sampler": SAMPLERS},
    )
    shared_negatives: int | None = option(
        None,
        "Negatives that a tile of tokens shares; 0 draws them for each pair, as in the paper.",
        low=0,
        high=4096,
        only={**_SAMPLED, **_SHORTCUT},
    )
    sharing_tiles: int | None = option(
        None,
        "Tiles of a replica's step that share the same negatives, at most.",
        low=1,
        only={**_SAMPLED, "data": ("windows", "pairs"), **_SHORTCUT},
    )


@dataclass(frozen=True)
class OptimizerOptions(Options):
    epochs: int = option(
        5,
        "Passes over the corpus or the counts.",
        low=1,
        high=10**6,
        only=TRAINED,
    )
    optimizer: str | Any = option(
        "sgd",
        "The update of a table's rows. Or an element-wise one from optax, as FILE.py:NAME.",
        choices=OPTIMIZERS,
        only=TRAINED,
    )
    learning_rate: float | None = option(
        None, "Starting rate, on the summed loss.", positive=True, only=TRAINED
    )
    dense_optimizer: str | Any | None = option(
        None,
        "For parameters that are no tables; `same` is an --optimizer from optax. Or FILE.py:NAME.",
        choices=DENSE_OPTIMIZERS,
        only=TRAINED,
    )
    dense_learning_rate: float | None = option(
        None, "Starting rate of the parameters that are no tables.", positive=True, only=TRAINED
    )
    schedule: str | Callable = option(
        "linear",
        "How the rate falls; in Python, also an optax schedule from progress (0 to 1) to a factor.",
        choices=("linear", "cosine", "constant"),
        only=TRAINED,
    )
    batch_size: int | None = option(
        None,
        "Tokens, cells or sentences in one step of one copy of the tables.",
        low=1,
        high=2**22,
        only=TRAINED,
    )
    round_size: int | None = option(
        None,
        "Tokens or cells that all devices read between two merges.",
        low=1024,
        high=2**27,
        only=TRAINED,
    )
    tile_size: int | None = option(
        None,
        "Consecutive tokens, or cells of a row, that are scored together.",
        low=1,
        high=4096,
        only={**TRAINED, **_SUBSAMPLED},
    )
    halo: bool | None = option(
        None,
        "Score the pairs that cross a tile's edge, instead of weighting up those inside it.",
        only={"data": ("windows",), **IN_TEXT, **_SHORTCUT},
    )
    max_move: float = option(
        1.0, "Farthest that a row moves in one step; 0 for no cap.", low=0, only=TRAINED
    )
    seed: int = option(0, "Seed of everything random.", low=0)
