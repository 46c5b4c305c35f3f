"""Skip-thought, from the encoded corpus: a sentence on each line."""

import numpy as np

from jaxvec._io.arrays import mapped
from jaxvec.data import line_records, records
from jaxvec.data.blocks import Chunking
from jaxvec.data.text.corpus import Corpus
from jaxvec.errors import JaxvecError
from jaxvec.models.negative import Negative
from jaxvec.models.skip_thought import Network, SkipThought
from jaxvec.recipes import Fitted, Job, descent, rates
from jaxvec.recipes.objectives import objective_of
from jaxvec.runs import fitting
from jaxvec.runs.config import Config
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Tables

_SIZES = descent.Sizes(tile=1, batch=64, round=4096)


def resolve(config: Config, corpus: Corpus) -> Config:
    if config.model.dim < 2:
        raise JaxvecError("Skip-thought needs a --dim of at least 2, since one column is a bias.")
    sentences = int(corpus.filled.sum())
    config = config.fill(
        parallel="exact",  # A dense network gains nothing from replicas: XLA uses all cores for it.
        batch_size=min(_SIZES.batch, max(8, sentences // 256)),
        learning_rate=rates.of_skip_thought(config),
        shared_negatives=max(32, 2 * config.noise.negatives),
        path_slots=1.0,
    )
    rows = len(corpus.vocabulary.words) + 9 * config.thoughts.hidden**2 // config.model.dim
    return descent.with_sizes(config, rows, sentences, sentences, _SIZES, _SIZES)


def fit(config: Config, corpus: Corpus, job: Job) -> Fitted:
    options, counts, length = config.optimizer, corpus.vocabulary.counts, config.thoughts.max_length
    assert options.batch_size
    network = Network(config.thoughts.hidden, config.model.dim)
    model = SkipThought(objective_of(config, counts, counts), len(counts), network)
    tiling = records.RecordTiling(3 * length, options.batch_size)

    def feed_of(text: Corpus) -> Chunking:
        assert options.round_size
        if not line_records.adjacent(text).any():
            raise JaxvecError(
                "Skip-thought needs running text, and no two sentences follow each other. Put one "
                "on each line, with blank lines only between documents."
            )
        triples = mapped(line_records.triples(text, length), 3 * length, job.output)
        return records.chunking(triples, options.round_size)

    def start() -> dict[str, np.ndarray]:
        """The biases start where words are as likely as they are frequent."""
        tables = model.initial_tables(config.model.dim, options.seed)
        if isinstance(objective := model.objective, Negative):
            expected = objective.noise.log_probability + np.log(objective.negatives)
            tables["outputs"][:, -1] = np.log(counts / counts.sum()) - expected
        elif "outputs" in tables:
            tables["outputs"][:, -1] = np.log(counts / counts.mean())
        return tables

    def result(tables: Tables) -> Fitted:
        return Fitted(tables["inputs"].values, more={"network": tables["network"].values})

    trainer = Trainer(model, tiling, descent.descent_of(config))
    training = fitting.Training(
        trainer, corpus.vocabulary, corpus.digest, feed_of(corpus), feed_of, start, result
    )
    return fitting.run(config, training, job)
