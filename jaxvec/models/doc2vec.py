"""Doc2vec (Le and Mikolov 2014): each line is a document, with a vector that predicts its words."""

from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec import optimizers, samplers
from jaxvec.config.options import option
from jaxvec.data.batches import Batch, Batcher
from jaxvec.data.datasets import Dataset, ModelVocabulary
from jaxvec.data.text.lines import Lines
from jaxvec.data.tiles import Tiling
from jaxvec.data.window import Window, keep_probabilities
from jaxvec.models import automatic
from jaxvec.models.automatic import Rates, StepSizes, round_up
from jaxvec.models.base import Flags
from jaxvec.models.parts import predicting
from jaxvec.models.parts.negative import NegativeSampling
from jaxvec.models.parts.objective import Targets
from jaxvec.models.parts.predicting import Constants, Predicting, bag_means, by_tile, undivided
from jaxvec.training import inference
from jaxvec.training.params import Params
from jaxvec.vectors.space import Vectors

_RATES = Rates(0.05, 0.25, 0.05)
_DBOW_BATCH, _DM_BATCH = 1024, 512
_WITH_WINDOWS = {"doc2vec_mode": ("dm",)}


@dataclass(frozen=True)
class Doc2vec(Predicting):
    doc2vec_mode: str | None = option(
        None,
        "A document predicts its words alone (PV-DBOW), or with their contexts (PV-DM).",
        choices=("dbow", "dm"),
    )

    data = "documents"
    defaults = {"doc2vec_mode": "dbow", "epochs": 10}
    unused = ("objective", "path_slots", "sampler", "dense_optimizer", "dense_learning_rate")
    only = {"window": _WITH_WINDOWS, "window_weights": _WITH_WINDOWS}
    ignores_zero_columns = True

    def setup(self, data: Dataset) -> Constants:
        """Its own constant marks the lines that have words, and so have a row."""
        return Constants(self.objective_for(data, self.doc2vec_mode == "dm"), data.source.filled)

    def init(self, key: Array, vocabulary: ModelVocabulary, dim: int) -> Params:
        words = len(vocabulary.words) if self.doc2vec_mode == "dm" else 0
        return self.tables(key, dim, inputs=words, documents=int(self.constants.more.sum()))

    def prepare(self, batch: Batch) -> Batch:
        centers, documents = by_tile(batch.centers), by_tile(batch.segment_ids)
        present, documents = (documents >= 0).astype(jnp.float32), jnp.maximum(documents, 0)
        if self.doc2vec_mode == "dbow":  # A tile lies in one document, which predicts all of it.
            return self.predicting(batch, Targets(centers, present[:, None]), documents[:, :1])
        bags = by_tile(batch.draw_pairs()).astype(jnp.float32)
        inputs = documents, bags, by_tile(batch.contexts)
        return self.predicting(batch, Targets(centers, present), inputs)

    def hidden_vectors(self, params: Params, inputs: Any) -> Array:
        if self.doc2vec_mode == "dbow":
            return params["documents"][inputs]
        documents, bags, contexts = inputs
        sizes = bags.sum(-1, keepdims=True) + 1
        means = bag_means(bags, sizes, params["inputs"][contexts])
        return undivided(means + params["documents"][documents] / sizes, sizes)

    def vectors(self, params: Params) -> np.ndarray:
        """PV-DBOW has no input vectors for words, so their output vectors stand for them."""
        return params.get("inputs", params["outputs"])

    def arrays(self, params: Params) -> dict[str, Any]:
        filled, documents = self.constants.more, params["documents"]
        if not filled.all():
            documents = np.zeros((len(filled), documents.shape[1]), np.float32)
            documents[filled] = params["documents"]
        return {"contexts": params["outputs"], "documents": documents}

    def step_sizes(self, data: Dataset, flags: Flags) -> StepSizes:
        documents = int(data.source.filled.sum())
        if self.doc2vec_mode == "dbow":  # Each document's last tile is partly empty.
            tile = min(16, max(4, round_up(data.items_trained / documents / 2, 4)))
            return automatic.tiled(tile, "negative", _DBOW_BATCH)._replace(more_rows=documents)
        tile = min(64, round_up(1.5 * data.window.reach, 16))
        # Its documents gain nothing from more negatives.
        shared = {
            "shared_negatives": round_up(self.negatives * (flags["tile_size"] or tile) / 20, 4)
        }
        return automatic.tiled(tile, "negative", _DM_BATCH)._replace(
            more_rows=documents, flags=shared
        )

    def automatic(self, data: Dataset, flags: Flags) -> dict[str, Any]:
        negatives = automatic.negatives_for(flags, draws=1, single_targets=True, multiple=4)
        return negatives | {"learning_rate": predicting.undivided_rate(_RATES, data, flags)}

    def encode(self, vectors: Vectors, text: Lines) -> np.ndarray:
        """Learns a vector for each line of `text`, with all other parameters frozen."""
        assert vectors.trained
        flags, array = vectors.trained.options, vectors.trained.array
        counts, reach = array("counts"), flags.get("window", 0)
        window = Window(reach, reach, flags.get("window_weights", "flat"))
        tiling = Tiling(keep_probabilities(counts, flags["sample"]), window, flags["tile_size"], 1)
        noise = samplers.unigram_sampler(counts, flags["noise_exponent"])
        shared = self.shared_negatives or 0
        batcher = Batcher(tiling, counts.astype(np.float32), noise, self.negatives, shared)
        frozen = {"inputs": array("vectors"), "outputs": array("contexts")}
        objective = NegativeSampling(len(counts), self.negatives, bool(self.shared_negatives))
        if (name := flags["optimizer"]) not in list(optimizers.OPTIMIZERS):  # A user's is not run.
            flags = {**flags, "optimizer": (name := "sgd"), "learning_rate": _RATES.sgd}
        settings = inference.Settings(
            name, *(flags[each] for each in ("learning_rate", "max_move", "epochs", "seed"))
        )
        model = self.with_constants(Constants(objective))
        return inference.learn_rows(
            model, "documents", flags["dim"], frozen, batcher, settings, text
        )
