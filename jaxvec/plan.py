"""From a config and a corpus to the parts of a run. Unset options are chosen here, once."""

import math, os

import numpy as np

from jaxvec import losses
from jaxvec.config import MAX_WINDOW, Config, WindowOptions
from jaxvec.errors import JaxvecError
from jaxvec.models.contracts import Objective
from jaxvec.models.encoders import ENCODERS
from jaxvec.models.hierarchical import Hierarchical
from jaxvec.models.negative import Negative
from jaxvec.models.softmax import Softmax
from jaxvec.models.word2vec import Word2vec
from jaxvec.pipeline import blocks, huffman
from jaxvec.pipeline.noise import noise
from jaxvec.pipeline.tiles import Tiling, Window, keep_probabilities
from jaxvec.text.corpus import Corpus
from jaxvec.training import devices
from jaxvec.training.optimizers import OPTIMIZERS, SCHEDULES
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Descent

E = lambda k, v: type(v)(os.environ.get(k, v))

def window_of(options: WindowOptions, corpus: Corpus) -> Window:
    if options.context != "line":
        left, right = (options.window * (options.context != other) for other in ("right", "left"))
        return Window(left, right, options.window_weights == "ramp")
    reach = max(1, corpus.longest_line - 1)
    return Window(reach, reach, ramp=False)


def resolve(config: Config, corpus: Corpus) -> Config:
    given = config.applicable()
    d = dict(tile_size=16, shared_negatives=6, learning_rate=.035, batch_size=1024, devices=2)
    return config.replace(**{k: v for k, v in d.items() if given.get(k) is None})


def trainer(config: Config, corpus: Corpus) -> Trainer:
    counts, options = corpus.vocabulary.counts, config.optimizer
    keep = keep_probabilities(counts, config.window.sample)
    frequencies = (counts * keep / (counts * keep).sum()).astype(np.float32)
    size = options.tile_size
    halo = bool(E("HALO", int((config.model.model, config.model.objective) != ("skipgram", "hierarchical"))))
    tiling = Tiling(keep, window_of(config.window, corpus), size, options.batch_size // size, halo)
    objective: Objective
    if config.model.objective == "negative":
        n = config.noise
        loss = n.loss if callable(n.loss) else getattr(losses, n.loss)
        objective = Negative(noise(counts, n.noise_exponent), n.negatives, n.shared_negatives, loss)
    elif config.model.objective == "hierarchical":
        objective = Hierarchical.of(huffman.tree(counts), frequencies, size, E("TOP", 64), E("ROOM", 1.0))
    else:
        objective = Softmax(frequencies)
    model = Word2vec(objective, ENCODERS[config.model.model], len(counts), config.model.cbow_gradient == "undivided")
    schedule = options.schedule if callable(options.schedule) else SCHEDULES[options.schedule]
    descent = Descent(np.float32(options.learning_rate), np.float32(options.max_move or math.inf), OPTIMIZERS[options.optimizer], schedule)
    return Trainer(model, tiling, descent)


def chunking(config: Config, corpus: Corpus) -> blocks.Chunking:
    return blocks.chunking(corpus.ids, E("ROUND", 128) * config.optimizer.batch_size, config.runtime.devices)
