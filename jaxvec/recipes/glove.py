"""GloVe, from the co-occurrence matrix."""

import numpy as np

from jaxvec.data import cell_tiles
from jaxvec.data.blocks import Chunking
from jaxvec.data.text.corpus import Corpus
from jaxvec.models.glove import Glove
from jaxvec.recipes import Fitted, Job, descent, rates
from jaxvec.runs import counts, fitting
from jaxvec.runs.config import Config
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Tables
from jaxvec.vectors.cooccurrence import Cooccurrence

_REPLICAS = descent.Sizes(tile=16, batch=2048, round=2**20)
_EXACT = descent.Sizes(tile=16, batch=2**17, round=2**23)


def resolve(config: Config, matrix: Cooccurrence) -> Config:
    cells, seen = len(matrix.cells.values), rates.times_seen(config, matrix.vocabulary)
    config = config.fill(learning_rate=rates.of_glove(config, seen, matrix.cells.values))
    return descent.with_sizes(config, len(matrix.words), cells, cells, _REPLICAS, _EXACT)


def trainer(config: Config, words: int) -> Trainer:
    size, batch = config.optimizer.tile_size, config.optimizer.batch_size
    assert size and batch
    model = Glove(config.glove.x_max, config.glove.alpha, words, descent.loss_of(config))
    return Trainer(model, cell_tiles.CellTiling(size, batch // size), descent.descent_of(config))


def fit(config: Config, matrix: Cooccurrence, job: Job) -> Fitted:
    options, parts = config.optimizer, trainer(config, len(matrix.words))

    def feed(counted: Cooccurrence) -> Chunking:
        """Held-out counts are scaled up to the size of the corpus."""
        assert options.round_size
        sizes, scale = (parts.tiling.size, options.round_size), matrix.tokens / counted.tokens
        return cell_tiles.chunking(
            counted.cells, *sizes, options.seed, job.output, scale, config.window.max_count
        )

    def feed_of(corpus: Corpus) -> Chunking:
        return feed(counts.of_corpus(config, corpus, None))

    def start() -> dict[str, np.ndarray]:
        tables = parts.model.initial_tables(config.model.dim, options.seed)
        if job.earlier:
            own, rows = job.earlier.shared(matrix.words)
            given = job.earlier.tables(rows, config.model.add_context)
            for side, (table, vectors) in enumerate(zip(tables.values(), given, strict=True)):
                if vectors is not None:
                    table[own, :-1] = vectors
                if job.earlier.biases is not None:
                    table[own, -1] = job.earlier.biases[rows, side]
        return tables

    def result(tables: Tables) -> Fitted:
        words, contexts = tables["inputs"].values, tables["outputs"].values
        biases = np.stack([words[:, -1], contexts[:, -1]], 1)
        return Fitted.of(config, words[:, :-1], contexts[:, :-1], biases)

    training = fitting.Training(
        parts, matrix.vocabulary, matrix.digest, feed(matrix), feed_of, start, result
    )
    return fitting.run(config, training, job)
