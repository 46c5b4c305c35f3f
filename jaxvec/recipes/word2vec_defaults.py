"""Chooses word2vec's unset options, once the corpus is known. `docs/method.md` says why."""

import math

import numpy as np

from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.pairs import Pairs
from jaxvec.data.window import Window, keep_probabilities
from jaxvec.errors import JaxvecError, NothingLearnedError
from jaxvec.recipes import rates
from jaxvec.recipes.descent import Sizes, with_sizes
from jaxvec.runs.config import Config

# The batch and the round. A replica's batch stays in its core's cache.
_REPLICAS = {"negative": (512, 2**18), "hierarchical": (256, 2**18), "softmax": (256, 2**15)}
_EXACT = {"negative": (65536, 2**22), "hierarchical": (16384, 2**22), "softmax": (1024, 2**17)}
_SUBWORD_BATCH = 128
_SKIPGRAM_SHARERS, _CBOW_SHARERS = 32, 96  # Tokens that share negatives. More cost analogies.
_LARGE_TILE = 64  # Skip-gram's, with shared negatives. It moves a sixth fewer rows.


def kept_counts(config: Config, corpus: Corpus) -> np.ndarray:
    """How often each word is expected to survive subsampling in an epoch."""
    counts = corpus.vocabulary.counts
    return counts * keep_probabilities(counts, config.window.sample)


def with_sample(config: Config, corpus: Corpus) -> Config:
    """At the usual threshold, every word of a tiny corpus would be thinned as a frequent one."""
    return config.fill(sample=min(1, max(1e-3, 10 / corpus.tokens)))


def resolve(config: Config, corpus: Corpus) -> Config:
    config, sampled = with_sample(config, corpus), config.model.objective == "negative"
    reach = 0 if config.paired else Window.of(config.window, corpus).reach
    if config.paired or config.model.model == "cbow":
        tile = min(64, max(24 if sampled else 16, round_up(1.5 * reach, 16)))
        tiles = max(1, _CBOW_SHARERS // tile)
        batch = sampled * tile * tiles * round(_REPLICAS["negative"][0] / tile / tiles)
        return _with_sharing(filled(config, corpus, tile, batch=batch), _CBOW_SHARERS)

    tile = round_up(1.5 * reach, 8 if config.model.objective == "hierarchical" else 16)
    tile = 1 if config.noise.shared_negatives == 0 else tile
    config = filled(config, corpus, tile, large_tile=_LARGE_TILE * (sampled and tile > 1))
    tile = config.optimizer.tile_size or tile
    if config.optimizer.halo is False and tile <= reach:
        raise JaxvecError(f"--nohalo needs a --tile_size above the window of {reach}, not {tile}.")
    return _with_sharing(config.fill(halo=2 * tile < 3 * reach), _SKIPGRAM_SHARERS)


def _with_sharing(config: Config, tokens: int) -> Config:
    """The exact mode has larger tiles instead, since its devices share the tiles out."""
    several = config.runtime.parallel == "replicas" and config.noise.shared_negatives
    return config.fill(
        sharing_tiles=max(1, tokens // (config.optimizer.tile_size or 1)) if several else 1
    )


def filled(
    config: Config,
    corpus: Corpus,
    tile: int,
    *,
    batch: int = 0,
    large_tile: int = 0,
    more_rows: int = 0,
) -> Config:
    """The rules that these models share."""
    objective, kept = config.model.objective, kept_counts(config, corpus)
    share, seen = kept.sum() / corpus.tokens, config.optimizer.epochs * kept.mean()
    if share < 0.05 and seen < 20:
        raise NothingLearnedError(
            f"Subsampling keeps {share:.2%} of the tokens, about {seen:.1f} of each word in the "
            "whole run, so nothing can be learned. Raise --sample, or use --sample=0."
        )
    replicas = Sizes(tile, batch or _REPLICAS[objective][0], _REPLICAS[objective][1])
    if config.subwords.subwords:  # A token then moves some twenty rows, and a word brings three.
        replicas = replicas._replace(batch=max(tile, _SUBWORD_BATCH))
        more_rows += min(config.subwords.buckets, 3 * len(kept))
    if isinstance(corpus, Pairs):
        more_rows += len(corpus.contexts.words) - len(kept)
    exact = Sizes(max(tile, large_tile), *_EXACT[objective])
    rows = len(kept) + more_rows // 2  # As many as two equal tables would have.
    config = with_sizes(config, rows, len(corpus.ids), kept.sum(), replicas, exact)
    contexts = _contexts(config, corpus)
    pairs = contexts if config.model.model == "skipgram" else 1  # Of one hidden vector.
    return config.fill(
        shared_negatives=_shared_negatives(config, pairs),
        path_slots=0.85 if config.model.model == "cbow" else 1.0,
        learning_rate=rates.of_windows(
            config, rates.times_seen(config, corpus.vocabulary, share), contexts
        ),
    )


def _contexts(config: Config, corpus: Corpus) -> float:
    """How many an average token has, at most about."""
    if config.paired or config.model.doc2vec_mode == "dbow" or corpus.longest_line == 1:
        return 1
    return min(Window.of(config.window, corpus).total, corpus.typical_line)


def round_up(value: float, multiple: int) -> int:
    return multiple * math.ceil(value / multiple)


def _shared_negatives(config: Config, pairs: float) -> int:
    """Enough that one stands for about two of the negatives that a center would draw itself."""
    negatives, tile = config.noise.negatives, config.optimizer.tile_size or 1
    least = max(min(negatives * pairs / 2, 128), 2 * negatives, tile / 2)
    return round_up(least, 4 if config.model.model == "doc2vec" else 16)
