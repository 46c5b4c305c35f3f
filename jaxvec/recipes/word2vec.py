"""Skip-gram and CBOW, from the encoded corpus."""

import numpy as np

from jaxvec.data import blocks
from jaxvec.data.stream import Stream
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.ngrams import buckets_of
from jaxvec.data.text.pairs import Pairs
from jaxvec.data.tiles import Tiling
from jaxvec.data.window import Window, keep_probabilities
from jaxvec.errors import JaxvecError
from jaxvec.models.encoders import ENCODERS
from jaxvec.models.subwords import Grams, Subwords
from jaxvec.models.word2vec import Word2vec
from jaxvec.recipes import Fitted, Job, descent
from jaxvec.recipes.objectives import objective_of
from jaxvec.recipes.word2vec_defaults import kept_counts, with_sample
from jaxvec.recipes.word2vec_defaults import resolve as resolve
from jaxvec.runs import fitting
from jaxvec.runs.config import Config
from jaxvec.samplers import noise
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Tables


def fit(config: Config, corpus: Corpus, job: Job) -> Fitted:
    words = corpus.vocabulary.words
    grams = _grams(config, corpus)
    parts = trainer(config, corpus, grams)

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
        if grams is None:
            return Fitted(tables["inputs"].values, contexts)
        table = tables["subwords"].values
        more = {"subwords": grams.of_buckets(table), "buckets": grams.buckets}
        return Fitted(grams.means(tables["inputs"].values, table), contexts, more=more)

    training = fitting.Training(
        parts, corpus.vocabulary, corpus.digest, feed_of(corpus), feed_of, start, result
    )
    return fitting.run(config, training, job)


def _grams(config: Config, corpus: Corpus) -> Grams | None:
    if not (options := config.subwords).subwords:
        return None
    hashed = buckets_of(corpus.vocabulary.words, options.min_n, options.max_n, options.buckets)
    if not hashed.nnz:
        raise JaxvecError(f"No word is long enough for --min_n={options.min_n}. Lower it.")
    return Grams.of(hashed, kept_counts(config, corpus))


def trainer(config: Config, corpus: Corpus, grams: Grams | None = None) -> Trainer:
    counts, kept = corpus.vocabulary.counts, kept_counts(config, corpus)
    pooled = config.runtime.parallel != "exact"
    if isinstance(corpus, Pairs):
        targets, window = (corpus.contexts.counts,) * 2, Window(0, 0, "flat")
    else:
        targets, window = (counts, kept), Window.of(config.window, corpus)
    model = Word2vec(
        objective_of(config, *targets),
        ENCODERS["pairs" if config.paired else config.model.model],
        len(counts),
        undivided=config.model.cbow_gradient == "undivided",
        subwords=None if grams is None else Subwords.of(grams, kept / kept.sum(), pooled),
    )
    keep = keep_probabilities(counts, config.window.sample)
    return Trainer(model, tiling_of(config, keep, window), descent.descent_of(config))


def tiling_of(config: Config, keep: np.ndarray, window: Window) -> Tiling:
    size, batch = config.optimizer.tile_size, config.optimizer.batch_size
    assert size and batch
    return Tiling(keep, window, size, batch // size, halo=config.optimizer.halo is not False)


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
