"""Builds the parts of a run from its resolved config and its corpus."""

import math
from collections.abc import Callable

import numpy as np

from jaxvec import losses
from jaxvec.config import MAX_WINDOW, Config, CorpusOptions, WindowOptions
from jaxvec.errors import JaxvecError
from jaxvec.models.contracts import Objective
from jaxvec.models.encoders import ENCODERS
from jaxvec.models.hierarchical import Hierarchical
from jaxvec.models.negative import Negative
from jaxvec.models.softmax import Softmax
from jaxvec.models.word2vec import Word2vec
from jaxvec.pipeline import blocks, huffman
from jaxvec.pipeline.noise import noise
from jaxvec.pipeline.stream import Stream
from jaxvec.pipeline.tiles import Tiling, Window, keep_probabilities
from jaxvec.text.corpus import Corpus
from jaxvec.training.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Descent

STREAM_OPTIONS = {
    *CorpusOptions.names(),
    *WindowOptions.names(),
    *("negatives", "noise_exponent", "epochs", "seed", "batch_size"),
}

_LEAST_ROUNDS = 256


def window(config: Config, corpus: Corpus) -> Window:
    options = config.window
    if options.context != "line":
        left, right = (options.window * (options.context != other) for other in ("right", "left"))
        return Window(left, right, options.window_weights == "ramp")
    if corpus.longest_line > MAX_WINDOW:
        raise JaxvecError(
            f"--context=line takes lines of up to {MAX_WINDOW:,} tokens, and one has "
            f"{corpus.longest_line:,}. Split it, or use a --window."
        )
    reach = max(1, corpus.longest_line - 1)
    return Window(reach, reach, ramp=False)


def _keep(config: Config, corpus: Corpus) -> np.ndarray:
    assert config.window.sample is not None
    return keep_probabilities(corpus.vocabulary.counts, config.window.sample)


def kept_counts(config: Config, corpus: Corpus) -> np.ndarray:
    """How often each word is expected to survive subsampling in an epoch."""
    return corpus.vocabulary.counts * _keep(config, corpus)


def trainer(config: Config, corpus: Corpus) -> Trainer:
    options, counts = config.optimizer, corpus.vocabulary.counts
    assert options.tile_size and options.batch_size and options.learning_rate
    tiling = Tiling(
        _keep(config, corpus),
        window(config, corpus),
        size=options.tile_size,
        count=options.batch_size // options.tile_size,
        halo=options.halo is not False,
    )
    model = Word2vec(
        _objective(config, corpus),
        ENCODERS[config.model.model],
        len(counts),
        undivided=config.model.cbow_gradient == "undivided",
    )
    descent = Descent(
        options.learning_rate,
        options.max_move or math.inf,
        OPTIMIZERS[options.optimizer],
        _schedule(options.schedule),
    )
    return Trainer(model, tiling, descent)


def _schedule(schedule: str | Callable) -> Callable:
    if not callable(schedule):
        return SCHEDULES[schedule]
    peak = max(float(schedule(progress)) for progress in np.linspace(0, 1, 21))
    if not peak >= 0.5:  # Most likely it was written for a count of steps and a whole rate.
        raise JaxvecError(
            f"A schedule maps the run's progress, 0 to 1, to a factor on learning_rate that peaks "
            f"near 1, as optax.cosine_decay_schedule(1, 1) does. This one peaks at {peak:.3g}."
        )
    return schedule


def _objective(config: Config, corpus: Corpus) -> Objective:
    counts, options = corpus.vocabulary.counts, config.noise
    if config.model.objective == "negative":
        assert options.shared_negatives is not None
        loss = options.loss if callable(options.loss) else getattr(losses, options.loss)
        drawn = noise(counts, options.noise_exponent)
        return Negative(drawn, options.negatives, options.shared_negatives, loss)
    kept = kept_counts(config, corpus)
    frequencies = (kept / kept.sum()).astype(np.float32)
    if config.model.objective == "softmax":
        return Softmax(frequencies)
    assert config.model.path_slots
    one_to_one = config.model.model == "cbow"
    return Hierarchical.of(huffman.tree(counts), frequencies, config.model.path_slots, one_to_one)


def chunking(config: Config, corpus: Corpus) -> blocks.Chunking:
    """Rounds long enough to hide their overhead, yet many, for the replicas and the metrics."""
    count, batch = config.runtime.devices or 1, config.optimizer.batch_size or 1
    longest = 2**14 if config.model.objective == "softmax" else 2**17
    share = config.optimizer.epochs * len(corpus.ids) / (count * _LEAST_ROUNDS)
    # A power of two, so that runs on the same vocabulary can reuse their compiled round.
    tokens = 2 ** int(math.log2(max(4 * blocks.BLOCK, min(longest, share), 16 * batch)))
    return blocks.chunking(corpus.ids, tokens, count)


def stream(config: Config, corpus: Corpus) -> Stream:
    counts, options = corpus.vocabulary.counts, config.optimizer
    reach = window(config, corpus)
    count = max(1, 2**18 // ((2 * reach.reach + 1) * config.noise.negatives))
    return Stream(
        corpus.vocabulary.words,
        blocks.chunking(corpus.ids, 2**16),
        Tiling(_keep(config, corpus), reach, size=1, count=count),
        noise(counts, config.noise.noise_exponent),
        config.noise.negatives,
        options.batch_size or 1024,
        options.epochs,
        options.seed,
    )
