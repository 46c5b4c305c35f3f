"""Skip-thought (Kiros et al. 2015): a sentence's vector predicts the sentences on either side."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import linen as nn
from jax import Array

from jaxvec.config.options import option
from jaxvec.data.batches import Batch
from jaxvec.data.datasets import Dataset, ModelVocabulary
from jaxvec.data.text.lines import Lines
from jaxvec.errors import JaxvecError
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates, Sizes, StepSizes
from jaxvec.models.base import Flags
from jaxvec.models.parts.gru import Gru
from jaxvec.models.parts.objective import Targets
from jaxvec.models.parts.predicting import Constants, Predicting, by_tile
from jaxvec.training.params import Params
from jaxvec.vectors.space import Vectors

_RATES = Rates(0.016, 0.07, 0.016)
_SIZES = Sizes(tile=1, batch=64, round=4096)
_SENTENCES, _WORDS = 128, 8  # That one compiled call encodes.


class Network(nn.Module):
    size: int
    dim: int

    def setup(self) -> None:
        self.encoder, self.decoders = Gru(self.size), [Gru(self.size), Gru(self.size)]
        self.projection = nn.Dense(self.dim - 1, use_bias=False)

    def encode(self, words: Array, lengths: Array, state: Array) -> Array:
        """The state [n, size] after `lengths` more of the `words` [n, L, d]."""
        states = self.encoder(words.swapaxes(0, 1), state)
        last = states[jnp.clip(lengths, 1, len(states)) - 1, jnp.arange(len(state))]
        return jnp.where(lengths[:, None] > 0, last, state)

    def __call__(self, words: Array, lengths: Array) -> Array:
        """From a sentence and its neighbours, [n, 3, L, d], what predicts theirs, [n, 2L, d]."""
        start = jnp.zeros((len(words), self.size), words.dtype)
        thought = self.encode(words[:, 0], lengths, start)
        before = jnp.pad(words[:, 1:, :-1], [(0, 0), (0, 0), (1, 0), (0, 0)])
        states = [
            decoder(before[:, side].swapaxes(0, 1), start, thought)
            for side, decoder in enumerate(self.decoders)
        ]
        hidden = self.projection(jnp.concatenate(states)).swapaxes(0, 1)
        # The 1 makes the outputs' last column a bias. Without one, the states saturate to be it.
        return jnp.pad(hidden, [(0, 0), (0, 0), (0, 1)], constant_values=1)


@functools.partial(jax.jit, static_argnums=0)
def _initial_weights(network: Network, key: Array) -> Any:
    return network.init(key, jnp.zeros((1, 3, 2, network.dim)), jnp.zeros(1, jnp.int32))


@functools.partial(jax.jit, static_argnums=0)
def _read(network: Network, weights: Any, words: Array, lengths: Array, state: Array) -> Any:
    return network.apply(weights, words, lengths, state, method="encode")


def unflattened(network: Network, flat: np.ndarray) -> Any:
    """The network's weights, from the array that a workdir holds."""
    shapes, tree = jax.tree.flatten(_initial_weights.eval_shape(network, jax.random.key(0)))
    parts = np.split(flat.ravel(), np.cumsum([each.size for each in shapes]))
    return jax.tree.unflatten(
        tree, [x.reshape(each.shape) for x, each in zip(parts, shapes, strict=False)]
    )


@dataclass(frozen=True)
class SkipThought(Predicting):
    hidden: int = option(256, "Length of a sentence's vector.", low=1, high=16384)
    noise_exponent: float = 0.75

    data = "sentences"
    defaults = {
        "max_vocab": 20_000,
        "unknown": "<unk>",
        "dim": 128,
        "epochs": 1,
        "optimizer": "adam",
    }
    threaded = False
    has_contexts = False
    reads_any_vectors = True

    def setup(self, data: Dataset) -> Constants:
        return Constants(self.objective_for(data, one_to_one=True))

    def init(self, key: Array, vocabulary: ModelVocabulary, dim: int) -> Params:
        """The outputs' biases start where words are as likely as they are frequent."""
        if dim < 2:
            raise JaxvecError(
                "Skip-thought needs a --dim of at least 2, since one column is a bias."
            )
        counts, tables = vocabulary.counts, self.tables(key, dim, inputs=len(vocabulary.words))
        tables["inputs"].values[:] *= dim**0.5
        if self.objective == "negative":
            noise = counts.astype(np.float64) ** self.noise_exponent
            draws = self.negatives * noise / noise.sum()
            tables["outputs"].values[:, -1] = np.log(counts / counts.sum() / draws)
        elif self.objective == "softmax":
            tables["outputs"].values[:, -1] = np.log(counts / counts.mean())
        return tables | {"network": _initial_weights(Network(self.hidden, dim), key)}

    def prepare(self, batch: Batch) -> Batch:
        own, neighbors = by_tile(batch.centers), by_tile(batch.contexts)
        words = jnp.concatenate([own, neighbors], 1).reshape(len(own), 3, -1)
        lengths = (by_tile(batch.segment_ids) >= 0).sum(1)
        targets = Targets(neighbors, by_tile(batch.weights)[:, 0])
        return self.predicting(batch, targets, (words, lengths))

    def hidden_vectors(self, params: Params, inputs: Any) -> Any:
        words, lengths = inputs
        network = Network(self.hidden, params["inputs"].shape[1])
        return network.apply(params["network"], params["inputs"][words], lengths)

    def arrays(self, params: Params) -> dict[str, Any]:
        """The network's weights lie flat, in the order of their names, as rows of length --dim."""
        flat = np.concatenate([np.ravel(each) for each in jax.tree.leaves(params["network"])])
        dim = params["inputs"].shape[1]
        return {"network": np.pad(flat, (0, -len(flat) % dim)).reshape(-1, dim)}

    def step_sizes(self, data: Dataset, flags: Flags) -> StepSizes:
        first = {
            "parallel": "exact",  # XLA uses all cores for a network, so it needs no replicas.
            "batch_size": min(_SIZES.batch, max(8, data.items_read // 256)),
        }
        return StepSizes(_SIZES, _SIZES, math.ceil(18 * self.hidden**2 / flags["dim"]), first)

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        factor = min(1, 96 / self.hidden)
        given = flags["learning_rate"] if automatic.optimizer_name(flags) == "adam" else None
        return {
            "learning_rate": _RATES.of(flags) * factor,
            "dense_learning_rate": given or _RATES.adam * factor,
            "shared_negatives": max(32, 2 * self.negatives),
            "path_slots": 1.0,
        }

    def encode(self, vectors: Vectors, text: Lines) -> np.ndarray:
        """The encoder's last state for each line of `text`, or zeros for an empty one."""
        assert vectors.trained
        network, lengths = Network(self.hidden, vectors.matrix.shape[1]), text.lengths
        weights = jax.device_put(unflattened(network, vectors.trained.array("network")))
        thoughts = np.zeros((len(lengths), self.hidden), np.float32)
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        for first in range(0, len(order), _SENTENCES):
            batch = np.resize(order[first : first + _SENTENCES], _SENTENCES)
            state = np.zeros((_SENTENCES, self.hidden), np.float32)
            for done in range(0, lengths[batch[0]], _WORDS):
                ids = text.ids.take(
                    text.starts[batch, None] + done + np.arange(_WORDS), mode="clip"
                )
                left = np.int32(lengths[batch] - done)
                state = _read(network, weights, vectors.matrix[ids], left, state)
            thoughts[batch] = state
        return thoughts
