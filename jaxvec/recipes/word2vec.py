"""Skip-gram and CBOW, from the encoded corpus."""

import numpy as np

from jaxvec.config import Config
from jaxvec.models.contracts import Objective
from jaxvec.models.encoders import ENCODERS
from jaxvec.models.hierarchical import Hierarchical
from jaxvec.models.negative import Negative
from jaxvec.models.softmax import Softmax
from jaxvec.models.word2vec import Word2vec
from jaxvec.pipeline import blocks, huffman
from jaxvec.pipeline.noise import noise
from jaxvec.pipeline.stream import Stream
from jaxvec.pipeline.tiles import Tiling
from jaxvec.pipeline.window import Window, keep_probabilities
from jaxvec.recipes import Fitted, Job, descent, session
from jaxvec.recipes.word2vec_defaults import kept_counts, with_sample
from jaxvec.recipes.word2vec_defaults import resolve as resolve
from jaxvec.text.corpus import Corpus
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Tables


def fit(config: Config, corpus: Corpus, job: Job) -> Fitted:
    parts, words = trainer(config, corpus), corpus.vocabulary.words

    def feed_of(text: Corpus) -> blocks.Chunking:
        assert config.optimizer.round_size
        return blocks.chunking(text.ids, config.optimizer.round_size)

    def start() -> dict[str, np.ndarray]:
        tables = parts.model.initial_tables(config.model.dim, config.optimizer.seed)
        if job.earlier:  # The tree is new, so its nodes start from zero.
            own, rows = job.earlier.shared(words)
            tables["inputs"][own], contexts = job.earlier.tables(rows, summed=False)
            if contexts is not None and "outputs" in tables:
                tables["outputs"][own] = contexts
        return tables

    def result(tables: Tables) -> Fitted:
        contexts = tables["outputs"].values if "outputs" in tables else None
        return Fitted(tables["inputs"].values, contexts)

    training = session.Training(
        parts, corpus.vocabulary, corpus.digest, feed_of(corpus), feed_of, start, result
    )
    return session.run(config, training, job)


def trainer(config: Config, corpus: Corpus) -> Trainer:
    options, counts = config.optimizer, corpus.vocabulary.counts
    assert options.tile_size and options.batch_size
    tiling = Tiling(
        keep_probabilities(counts, config.window.sample),
        Window.of(config.window, corpus),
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
    return Trainer(model, tiling, descent.descent_of(config))


def _objective(config: Config, corpus: Corpus) -> Objective:
    counts, options = corpus.vocabulary.counts, config.noise
    if config.model.objective == "negative":
        assert options.shared_negatives is not None
        loss = descent.loss_of(config)
        drawn = noise(counts, options.noise_exponent)
        return Negative(drawn, options.negatives, options.shared_negatives, loss)
    kept = kept_counts(config, corpus)
    frequencies = (kept / kept.sum()).astype(np.float32)
    if config.model.objective == "softmax":
        return Softmax(frequencies)
    assert config.model.path_slots
    one_to_one = config.model.model == "cbow"
    return Hierarchical.of(
        huffman.tree(counts),
        frequencies,
        config.model.path_slots,
        one_to_one,
        config.runtime.parallel != "exact",
    )


def stream(config: Config, corpus: Corpus) -> Stream:
    config = with_sample(config, corpus)
    counts, options = corpus.vocabulary.counts, config.optimizer
    reach = Window.of(config.window, corpus)
    count = max(1, 2**18 // ((2 * reach.reach + 1) * config.noise.negatives))
    return Stream(
        corpus.vocabulary.words,
        blocks.chunking(corpus.ids, 2**16),
        Tiling(keep_probabilities(counts, config.window.sample), reach, size=1, count=count),
        noise(counts, config.noise.noise_exponent),
        config.noise.negatives,
        options.batch_size or 1024,
        options.epochs,
        options.seed,
    )
