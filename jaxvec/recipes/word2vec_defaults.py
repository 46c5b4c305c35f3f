"""Chooses word2vec's unset options, once the corpus is known. `docs/method.md` says why."""

import math

import numpy as np

from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.pipeline.window import Window, keep_probabilities
from jaxvec.recipes.descent import Sizes, with_sizes
from jaxvec.text.corpus import Corpus

_SGD_RATES = {
    ("skipgram", "negative"): 0.05,
    ("skipgram", "hierarchical"): 0.035,
    ("skipgram", "softmax"): 0.035,
    ("cbow", "negative"): 0.05,
    ("cbow", "hierarchical"): 0.04,
    ("cbow", "softmax"): 0.05,
    ("doc2vec", "negative"): 0.05,
}
_OTHER_RATES = {"adagrad": 0.25, "adam": 0.02}
# The batch and the round. A replica's batch stays in its core's cache.
_REPLICAS = {"negative": (512, 2**18), "hierarchical": (256, 2**18), "softmax": (256, 2**15)}
_EXACT = {"negative": (65536, 2**22), "hierarchical": (16384, 2**22), "softmax": (1024, 2**17)}
_DBOW_BATCH = 1024
_SUBWORD_BATCH = 128
_LARGE_TILE = 64  # Skip-gram's, with shared negatives. It moves a sixth fewer rows.


def kept_counts(config: Config, corpus: Corpus) -> np.ndarray:
    """How often each word is expected to survive subsampling in an epoch."""
    counts = corpus.vocabulary.counts
    return counts * keep_probabilities(counts, config.window.sample)


def with_sample(config: Config, corpus: Corpus) -> Config:
    """At the usual threshold, every word of a tiny corpus would be thinned as a frequent one."""
    return config.fill(sample=min(1, max(1e-3, 10 / corpus.tokens)))


def resolve(config: Config, corpus: Corpus) -> Config:
    config = with_sample(config, corpus)
    objective, kept = config.model.objective, kept_counts(config, corpus)
    documents = corpus.filled.sum() if config.model.model == "doc2vec" else 0
    reach = config.window.window if documents else Window.of(config.window, corpus).reach
    tile = _tile_size(config, reach)
    if config.model.doc2vec_mode == "dbow":  # Each document's last tile is partly empty.
        tile = min(16, max(4, _round_up(kept.sum() / documents / 2, 4)))
    enlarged = (config.model.model, objective) == ("skipgram", "negative") and tile > 1
    replicas = Sizes(tile, *_REPLICAS[objective])
    if config.model.doc2vec_mode == "dbow":
        replicas = replicas._replace(batch=_DBOW_BATCH)
    if config.subwords.subwords:  # A token then moves some twenty rows.
        replicas = replicas._replace(batch=max(tile, _SUBWORD_BATCH))
    exact = Sizes(max(tile, enlarged * _LARGE_TILE), *_EXACT[objective])
    # As many rows as two equal tables would have. A word brings about three rows of n-grams.
    grams = min(config.subwords.buckets, 3 * len(kept)) * config.subwords.subwords
    rows = len(kept) + int(documents + grams) // 2
    config = with_sizes(config, rows, len(corpus.ids), kept.sum(), replicas, exact)

    tile = config.optimizer.tile_size or tile
    if config.optimizer.halo is False and tile <= reach:
        raise JaxvecError(f"--nohalo needs a --tile_size above the window of {reach}, not {tile}.")

    return config.fill(
        halo=2 * tile < 3 * reach,
        shared_negatives=_shared_negatives(config, corpus, tile),
        path_slots=0.85 if config.model.model == "cbow" else 1.0,
        learning_rate=_learning_rate(config, corpus),
    )


def _round_up(value: float, multiple: int) -> int:
    return multiple * math.ceil(value / multiple)


def _tile_size(config: Config, reach: int) -> int:
    if config.model.model != "skipgram":
        least = 24 if (config.model.model, config.model.objective) == ("cbow", "negative") else 16
        return min(64, max(least, _round_up(1.5 * reach, 16)))
    if config.noise.shared_negatives == 0:
        return 1
    return _round_up(1.5 * reach, 8 if config.model.objective == "hierarchical" else 16)


def _pairs(config: Config, corpus: Corpus) -> float:
    """About how many examples one hidden vector takes part in."""
    mean_line = corpus.tokens / (len(corpus.ids) - corpus.tokens)
    return (
        1
        if config.model.model != "skipgram"
        else min(Window.of(config.window, corpus).total, mean_line)
    )


def _learning_rate(config: Config, corpus: Corpus) -> float:
    if config.optimizer.optimizer != "sgd":
        return _OTHER_RATES[config.optimizer.optimizer]
    rate = _SGD_RATES[config.model.model, config.model.objective]
    if config.model.model == "skipgram":  # Long vectors lose analogies at a high rate.
        rate = min(rate, max(0.025, rate * math.sqrt(100 / config.model.dim)))
    # A center's pairs move it all at once, so very many of them need a lower rate.
    return min(rate, 1 / _pairs(config, corpus))


def _shared_negatives(config: Config, corpus: Corpus, tile: int) -> int:
    """Enough that one stands for about two of the negatives that a center would draw itself."""
    if config.model.doc2vec_mode == "dm":  # Its documents gain nothing from more.
        return _round_up(config.noise.negatives * tile / 20, 4)
    own = config.noise.negatives * _pairs(config, corpus)
    least = max(min(own / 2, 128), 2 * config.noise.negatives, tile / 2)
    return _round_up(least, 16 if config.model.model == "skipgram" else 4)
