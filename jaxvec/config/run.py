"""The options that make a run what it is. Each is a flag and a keyword. Imports no JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from jaxvec.config.options import Options, option
from jaxvec.errors import JaxvecError

MAX_WINDOW = 1000
TEXT_ONLY = ["tokenizer", "encoding"]  # These mean nothing for token lists.

WORD2VEC = ("skipgram", "cbow")
PREDICTING = (*WORD2VEC, "doc2vec", "skip_thought")
COUNTED = ("glove", "ppmi", "svd")
BAGS = ("bow", "tfidf")
BY_LINE = (*BAGS, "doc2vec", "skip_thought")  # Each reads its corpus in a way of its own.
TRAINED = (*PREDICTING, "glove")

PAIRED = ("dependency", "pairs")  # Contexts that are no words of the vocabulary.

IN_TEXT = {"context": ("symmetric", "left", "right", "line")}
_WORD2VEC = {"model": WORD2VEC}
_COUNTED = {"model": COUNTED}
_TRAINED = {"model": TRAINED}
_GLOVE = {"model": ("glove",)}
_SVD = {"model": ("svd",)}
_PMI = {"model": ("ppmi", "svd"), "svd_of": ("ppmi",)}
_SAMPLED = {"model": PREDICTING, "objective": ("negative",)}
_SCORED = {"model": (*WORD2VEC, "skip_thought")}
_TILED = {"model": (*WORD2VEC, "doc2vec", "glove")}
_SUBSAMPLED = {"model": (*WORD2VEC, "doc2vec", *COUNTED)}
_WINDOWED = {**_SUBSAMPLED, "doc2vec_mode": (None, "dm"), "context": ("symmetric", "left", "right")}
_PHRASES = {"phrases": range(1, 9)}
_SUBWORDS = {**_WORD2VEC, "subwords": (True,)}
_THOUGHTS = {"model": ("skip_thought",)}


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
    min_count: int = option(5, "Rarer words get no vector.", low=1, by_model=dict.fromkeys(BAGS, 1))
    max_vocab: int | None = option(
        None, "Keep at most this many words.", low=1, by_model={"skip_thought": 20_000}
    )
    max_tokens: int | None = option(None, "Read only this many tokens.", low=1, high=2**62)
    unknown: str | None = option(
        None,
        "Map rare words to this token instead of dropping them.",
        only={"model": (*PREDICTING, *COUNTED), **IN_TEXT},
        by_model={"skip_thought": "<unk>"},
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
        only={"model": (*WORD2VEC, *COUNTED)},
    )
    window: int = option(
        5, "Farthest context.", low=1, high=MAX_WINDOW, only=_WINDOWED, by_model={"glove": 15}
    )
    window_weights: str = option(
        "ramp",
        "`ramp` is word2vec's random window, and `harmonic` is 1/distance.",
        choices=("ramp", "flat", "harmonic"),
        only=_WINDOWED,
        by_model={"glove": "harmonic"},
    )
    sample: float | None = option(
        None,
        "Subsampling threshold: 0.001, or more on a tiny corpus; 0 for none.",
        low=0,
        high=1,
        only=_SUBSAMPLED,
        by_model=dict.fromkeys(COUNTED, 0),
    )
    max_count: float | None = option(
        None, "Cap each co-occurrence count at this.", positive=True, high=1e30, only=_COUNTED
    )


@dataclass(frozen=True)
class ModelOptions(Options):
    model: str = option("skipgram", "The kind of vectors.", choices=(*PREDICTING, *COUNTED, *BAGS))
    objective: str = option(
        "negative",
        "How a prediction is scored.",
        choices=("negative", "hierarchical", "softmax"),
        only=_SCORED,
    )
    dim: int = option(
        100,
        "Length of a vector.",
        low=1,
        only={"model": (*TRAINED, "svd")},
        by_model={"skip_thought": 128},
    )
    init_from: str | InMemory | None = option(
        None,
        "Start from this workdir or vector file, or in Python these Vectors, and keep all words.",
        only={"model": (*WORD2VEC, "glove"), "subwords": (False,), **IN_TEXT},
    )
    add_context: bool = option(
        False,
        "Give each word's vector plus its vector as a context.",
        only={"model": ("glove", "svd"), **IN_TEXT},
        by_model={"glove": True},
    )
    cbow_gradient: str = option(
        "undivided",
        "`undivided` gives each context word the whole gradient of the mean, as word2vec does.",
        choices=("undivided", "true"),
        only={"model": ("cbow",)},
    )
    doc2vec_mode: str | None = option(
        None,
        "A document predicts its words alone (PV-DBOW), or with their contexts (PV-DM).",
        choices=("dbow", "dm"),
        only={"model": ("doc2vec",)},
        by_model={"doc2vec": "dbow"},
    )
    ngrams: int = option(
        1, "Also count runs of up to this many words.", low=1, high=8, only={"model": BAGS}
    )
    path_slots: float | None = option(
        None,
        "Room for tree nodes, over the mean need; paths that overflow it are sampled.",
        positive=True,
        high=64,
        only={**_SCORED, "objective": ("hierarchical",)},
    )
    loss: str | Callable = option(
        "negative_sampling",
        "Or your own, as FILE.py:FUNCTION, whose keyword-only options become flags.",
        only={**_TRAINED, "objective": ("negative",)},
        by_model={"glove": "glove"},
    )


@dataclass(frozen=True)
class SubwordOptions(Options):
    subwords: bool = option(False, "Add character n-grams, as fastText does.", only=_WORD2VEC)
    min_n: int = option(3, "The shortest n-gram.", low=1, high=16, only=_SUBWORDS)
    max_n: int = option(6, "The longest n-gram.", low=1, high=16, only=_SUBWORDS)
    buckets: int = option(
        2_000_000, "N-grams are hashed into this many.", low=1, high=10**8, only=_SUBWORDS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_n > self.max_n:
            raise JaxvecError(f"--min_n={self.min_n} is above --max_n={self.max_n}.")


@dataclass(frozen=True)
class ThoughtOptions(Options):
    hidden: int = option(256, "Length of a sentence's vector.", low=1, high=16384, only=_THOUGHTS)
    max_length: int = option(
        24, "Train on this many words of each sentence.", low=2, high=1000, only=_THOUGHTS
    )


@dataclass(frozen=True)
class GloveOptions(Options):
    x_max: float = option(100.0, "Counts above this weigh alike.", positive=True, only=_GLOVE)
    alpha: float = option(0.75, "Below it, weights grow by this power.", low=0, high=4, only=_GLOVE)


@dataclass(frozen=True)
class FactorOptions(Options):
    svd_of: str = option(
        "ppmi", "The matrix to factorise.", choices=("ppmi", "log", "raw"), only=_SVD
    )
    context_smoothing: float = option(
        0.75, "PMI takes the contexts' counts to this power.", low=0, high=2, only=_PMI
    )
    shift: float = option(1.0, "The k whose logarithm is taken off PMI.", positive=True, only=_PMI)
    eigenvalue_exponent: float = option(
        0.5, "Vectors are U times the singular values to this power.", low=0, high=2, only=_SVD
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
    sharing_tiles: int | None = option(
        None,
        "Tiles of a replica's step that share the same negatives, at most.",
        low=1,
        only={**_SAMPLED, "model": WORD2VEC},
    )


@dataclass(frozen=True)
class OptimizerOptions(Options):
    epochs: int = option(
        5,
        "Passes over the corpus or the counts.",
        low=1,
        high=10**6,
        only=_TRAINED,
        by_model={"glove": 8, "doc2vec": 10, "skip_thought": 1},
    )
    optimizer: str = option(
        "sgd",
        "The row-wise update.",
        choices=("sgd", "adagrad", "adam"),
        only=_TRAINED,
        by_model={"glove": "adagrad", "skip_thought": "adam"},
    )
    learning_rate: float | None = option(
        None, "Starting rate, on the summed loss.", positive=True, only=_TRAINED
    )
    schedule: str | Callable = option(
        "linear",
        "How the rate falls; in Python, also an optax schedule from progress (0 to 1) to a factor.",
        choices=("linear", "cosine", "constant"),
        only=_TRAINED,
    )
    batch_size: int | None = option(
        None,
        "Tokens, cells or sentences in one step of one copy of the tables.",
        low=1,
        high=2**22,
        only=_TRAINED,
    )
    round_size: int | None = option(
        None,
        "Tokens or cells that all devices read between two merges.",
        low=1024,
        high=2**27,
        only=_TRAINED,
    )
    tile_size: int | None = option(
        None,
        "Consecutive tokens, or cells of a row, that are scored together.",
        low=1,
        high=4096,
        only=_TILED,
    )
    halo: bool | None = option(
        None,
        "Score the pairs that cross a tile's edge, instead of weighting up those inside it.",
        only={"model": ("skipgram",), **IN_TEXT},
    )
    max_move: float = option(
        1.0, "Farthest that a row moves in one step; 0 for no cap.", low=0, only=_TRAINED
    )
    seed: int = option(0, "Seed of everything random.", low=0)
