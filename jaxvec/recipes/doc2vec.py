"""Doc2vec (Le and Mikolov 2014), from the encoded corpus: a document on each line."""

import dataclasses

import numpy as np

from jaxvec._io.arrays import mapped
from jaxvec.data import blocks, line_records
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.window import Window, keep_probabilities
from jaxvec.models.encoders import ENCODERS
from jaxvec.models.word2vec import Word2vec
from jaxvec.recipes import Fitted, Job, descent, word2vec
from jaxvec.recipes.objectives import objective_of
from jaxvec.recipes.word2vec_defaults import filled, kept_counts, round_up, with_sample
from jaxvec.runs import fitting
from jaxvec.runs.config import Config
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Tables

_DBOW_BATCH = 1024


def resolve(config: Config, corpus: Corpus) -> Config:
    config, documents = with_sample(config, corpus), int(corpus.filled.sum())
    if config.model.doc2vec_mode == "dbow":  # Each document's last tile is partly empty.
        tile = min(16, max(4, round_up(kept_counts(config, corpus).sum() / documents / 2, 4)))
        return filled(config, corpus, tile, batch=_DBOW_BATCH, more_rows=documents)
    tile = min(64, round_up(1.5 * config.window.window, 16))
    # Its documents gain nothing from more negatives.
    shared = round_up(config.noise.negatives * (config.optimizer.tile_size or tile) / 20, 4)
    return filled(config.fill(shared_negatives=shared), corpus, tile, more_rows=documents)


def trainer(config: Config, counts: np.ndarray, documents: int) -> Trainer:
    mode = str(config.model.doc2vec_mode)
    keep = keep_probabilities(counts, config.window.sample)
    objective, words = objective_of(config, counts, counts * keep), len(counts) * (mode == "dm")
    model = Word2vec(objective, ENCODERS[mode], words, undivided=True, documents=documents)
    reach = config.window.window * (mode == "dm")
    window = Window(reach, reach, config.window.window_weights)
    tiling = dataclasses.replace(word2vec.tiling_of(config, keep, window), aligned=mode == "dbow")
    return Trainer(model, tiling, descent.descent_of(config))


def fit(config: Config, corpus: Corpus, job: Job) -> Fitted:
    parts = trainer(config, corpus.vocabulary.counts, int(corpus.filled.sum()))
    assert config.optimizer.round_size
    multiple = parts.tiling.size if config.model.doc2vec_mode == "dbow" else 1
    numbered = mapped(line_records.with_lines(corpus.ids, multiple), 2, job.output)
    feed = blocks.chunking(numbered, config.optimizer.round_size)

    def start() -> dict[str, np.ndarray]:
        return parts.model.initial_tables(config.model.dim, config.optimizer.seed)

    def result(tables: Tables) -> Fitted:
        """PV-DBOW has no input vectors for words, so their output vectors stand for them."""
        documents = np.zeros((len(corpus.filled), config.model.dim), np.float32)
        documents[corpus.filled] = tables["documents"].values
        words = tables.get("inputs", tables["outputs"]).values
        return Fitted(words, tables["outputs"].values, more={"documents": documents})

    training = fitting.Training(parts, corpus.vocabulary, corpus.digest, feed, None, start, result)
    return fitting.run(config, training, job)
