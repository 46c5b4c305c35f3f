"""From the flags to the parts of a step: the data, the sampler, the optimisers and the schedule."""

import math
from typing import Any

import numpy as np
import optax

from jaxvec import optimizers, samplers
from jaxvec.config import loading
from jaxvec.data import datasets
from jaxvec.data.batches import Batcher, Sampler
from jaxvec.data.datasets import Dataset
from jaxvec.data.window import Window
from jaxvec.errors import JaxvecError, NothingLearnedError
from jaxvec.optimizers import LazyOptax, OptaxOnLeaves
from jaxvec.runs.config import Config
from jaxvec.training.params import Structure
from jaxvec.training.step import UpdateRule

_GROUP_CENTERS = 16  # Whose pairs form a group, where groups share nothing.


def with_sample(config: Config, tokens: int) -> Config:
    """At the usual threshold, every word of a tiny corpus would be thinned as a frequent one."""
    return config.fill(sample=min(1, max(1e-3, 10 / tokens)))


def dataset(config: Config, source: Any) -> Dataset:
    """`source` is the encoded corpus, or its counts if the model learns from those."""
    kind, options = config.prototype.data, config.window
    if kind == "cooccurrence":
        return datasets.CellDataset(source, seed=config.optimizer.seed, max_count=options.max_count)
    if kind == "sentences":
        return datasets.SentenceDataset(source, max_length=options.max_length)
    if kind == "documents":
        reach = config.applicable().get("window", 0)
        window = Window(reach, reach, options.window_weights)
        data: Dataset = datasets.DocumentDataset(source, options.sample, window)
    elif config.paired:
        data = datasets.PairDataset(source, options.sample)
    else:
        of_kind = datasets.PairDataset if kind == "pairs" else Dataset
        data = of_kind(source, options.sample, Window.of(options, source))
    share, seen = (
        data.items_trained / source.tokens,
        config.optimizer.epochs * data.kept_counts.mean(),
    )
    if share < 0.05 and seen < 20:
        raise NothingLearnedError(
            f"Subsampling keeps {share:.2%} of the tokens, about {seen:.1f} of each word in the "
            "whole run, so nothing can be learned. Raise --sample, or use --sample=0."
        )
    return data


def batcher(config: Config, data: Dataset, split_windows: bool = False) -> Batcher:
    """With `split_windows`, each pair of a window becomes a tile, and keeps its weight."""
    flags, tile = config.applicable(), config.optimizer.tile_size or 1
    shared = flags.get("shared_negatives") or 0
    as_pairs = data.as_pairs or split_windows
    halo = flags.get("halo") is not False or as_pairs
    if not halo and tile <= data.window.reach:
        raise JaxvecError(
            f"--nohalo needs a --tile_size above the window of {data.window.reach}, not {tile}."
        )
    if shared:
        group_tiles = flags.get("sharing_tiles") or 1
    else:
        group_tiles = max(1, _GROUP_CENTERS // tile) if as_pairs else 1
    return Batcher(
        data.tiling(tile, flags["batch_size"], halo),
        data.vocabulary.contexts.counts.astype(np.float32),
        _sampler(config, data) if "negatives" in flags else None,
        config.noise.negatives,
        shared,
        1 if shared and config.runtime.parallel == "exact" else group_tiles,
        as_pairs,
        draws_radius=data.as_pairs,
    )


def _sampler(config: Config, data: Dataset) -> Sampler:
    given, (words, counts) = config.plug("sampler"), data.vocabulary.contexts
    if isinstance(given, str):
        noise = samplers.unigram_sampler(counts, config.noise.noise_exponent)
        return (
            noise if given == "unigram" else samplers.InBatchSampler.of(noise, data.target_counts)
        )
    if callable(given):
        loading.refuse_signature(given, "The sampler", "key", "batch", "shape")
        return samplers.FunctionSampler(lambda *arguments: given(*arguments))
    if hasattr(given, "keys"):  # A dict, or a pandas Series with the words as its index.
        by_word = dict(given.items())
        if missing := [word for word in words if word not in by_word]:
            raise JaxvecError(
                f"The sampler has no weight for {len(missing):,} of the {len(words):,} words, such "
                f"as {missing[0]!r:.60}. Give each word one; 0 never draws it."
            )
        given = [by_word[word] for word in words]
    try:
        weights = np.asarray(given, np.float64)
    except (TypeError, ValueError) as error:
        raise JaxvecError(f"--sampler must be a function or weights, not {given!r:.60}.") from error
    if weights.shape != (len(words),):
        raise JaxvecError(
            f"The sampler needs a weight for each of the {len(words):,} words, by falling count, "
            f"and has shape {weights.shape}. A dict from words to weights needs no order."
        )
    if not np.isfinite(weights).all() or weights.min() < 0 or not weights.any():
        raise JaxvecError("The sampler's weights must be finite, not negative, and not all 0.")
    return samplers.weighted_sampler(weights)


def with_dense_optimizer(config: Config, automatic_rate: float) -> Config:
    """Dense parameters get a user's optimiser too, and otherwise Adam at a rate of their own."""
    follows = config.is_users("optimizer") and config.optimizer.dense_learning_rate is None
    config = config.fill(dense_optimizer="same" if follows else "adam")
    named = config.plug("dense_optimizer")
    has_rate = hasattr(named, "update") or named == "same"
    if has_rate and config.optimizer.dense_learning_rate is not None:
        raise JaxvecError(
            "This --dense_optimizer has its rate in it. Leave --dense_learning_rate out."
        )
    if named == "same" and not config.is_users("optimizer"):
        raise JaxvecError("--dense_optimizer=same needs an --optimizer from optax.")
    return config if has_rate else config.fill(dense_learning_rate=automatic_rate)


def update_rule(config: Config, structure: Structure) -> UpdateRule:
    options, shapes = config.optimizer, tuple(zip(structure.names, structure.shapes, strict=True))
    own, dense = config.plug("optimizer"), config.plug("dense_optimizer") or "adam"
    rate, dense_rate = options.learning_rate or 1.0, options.dense_learning_rate or 1.0
    if isinstance(own, str):
        optimizer = optimizers.OPTIMIZERS[own]
    else:
        own, rate = _transformation("optimizer", own, options.learning_rate), 1.0
        optimizer = LazyOptax(OptaxOnLeaves(own, structure.tree, shapes, blank=0))
    if isinstance(dense, str):
        dense = own if dense == "same" else optimizers.DENSE_OPTIMIZERS[dense]
    else:
        dense, dense_rate = _transformation("dense_optimizer", dense, dense_rate), 1.0
    given = options.schedule
    schedule = (lambda at: given(at)) if callable(given) else optimizers.SCHEDULES[given]
    blank = 0 if dense in optimizers.DENSE_OPTIMIZERS.values() else 1
    dense = OptaxOnLeaves(dense, structure.tree, shapes, blank)
    return UpdateRule(rate, dense_rate, options.max_move or math.inf, optimizer, dense, schedule)


def _transformation(flag: str, given: Any, rate: float | None) -> optax.GradientTransformation:
    """From a transformation, or from a function of the rate such as `optax.adamw`."""
    made = given(rate) if callable(given) and not hasattr(given, "update") else given
    if not hasattr(made, "init") or not hasattr(made, "update"):
        raise JaxvecError(
            f"--{flag} must be an optax transformation, or a function from the learning rate to "
            f"one, and not {made!r:.60}."
        )
    return optax.GradientTransformation(made.init, made.update)
