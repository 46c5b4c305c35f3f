"""Builds the objective of any model that predicts words."""

import numpy as np

from jaxvec.data import huffman
from jaxvec.models.contracts import Objective
from jaxvec.models.hierarchical import Hierarchical
from jaxvec.models.negative import Negative
from jaxvec.models.softmax import Softmax
from jaxvec.recipes import descent
from jaxvec.runs.config import Config
from jaxvec.samplers import noise


def objective_of(config: Config, counts: np.ndarray, kept: np.ndarray) -> Objective:
    """`kept` are the counts that subsampling leaves."""
    options = config.noise
    if config.model.objective == "negative":
        assert options.shared_negatives is not None
        drawn = noise(counts, options.noise_exponent)
        tiles = options.sharing_tiles if config.runtime.parallel != "exact" else 1
        loss = descent.loss_of(config)
        return Negative(drawn, options.negatives, options.shared_negatives, loss, tiles or 1)
    frequencies = (kept / kept.sum()).astype(np.float32)
    if config.model.objective == "softmax":
        return Softmax(frequencies)
    assert config.model.path_slots
    return Hierarchical.of(
        huffman.tree(counts),
        frequencies,
        config.model.path_slots,
        one_to_one=config.paired or config.model.model != "skipgram",
        pooled=config.runtime.parallel != "exact",
    )
