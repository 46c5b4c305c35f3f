"""Tries a user's model or sampler on a made-up batch, and names its mistakes before it trains."""

import numpy as np

from jaxvec._io import owned
from jaxvec.data.datasets import CellDataset, Dataset
from jaxvec.errors import JaxvecError
from jaxvec.models.model import Model
from jaxvec.runs import made_up
from jaxvec.runs.made_up import Leaves, Outcome, Trial
from jaxvec.training.learner import Learner
from jaxvec.training.params import Params, Structure


def check(learner: Learner, data: Dataset, start: Leaves) -> None:
    """`start` are the starting parameters."""
    structure, model = learner.structure, learner.model
    assert isinstance(model, Model)
    _check_result(model, structure.plain(*start), len(data.vocabulary.words))
    trial, other = Trial(learner, data), made_up.leaves(structure)
    first, usual = trial.run(start), trial.run(other)
    _check_ids(first, structure, data)
    gradients = {f"gradient of {name!r}": each for name, each in first.gradients.items()}
    if bad := [n for n, x in {"loss": first.loss, **gradients}.items() if not np.isfinite(x)]:
        raise JaxvecError(
            f"The {bad[0]} is not finite at the start. Some centers are padding, with all weights "
            "0, and a table may start at 0: keep divisors, roots and logarithms away from 0."
        )
    if not any(first.ids.values()) and not any(usual.gradients[name] for name in structure.tables):
        raise JaxvecError("The loss looks up no row of any table, so nothing would be learned.")
    for name in structure.tables:
        _check_projection(name, first.projections[name][0], *usual.projections[name])

    weights = trial.tiles.weights
    if type(data) in (Dataset, CellDataset) and weights.shape[-1] > 1 and np.isfinite(usual.loss):
        thinned = np.where(np.arange(weights.shape[-1]) % 2, weights, 0)
        if usual.loss == trial.run(other, weights=thinned).loss:
            raise JaxvecError(
                "The loss does not use batch.weights. A context whose weight is 0 is padding, or "
                "lies outside the window or the line, so multiply each context's term by it."
            )
    if (drawn := usual.words[2]) is not None and len(np.unique(drawn)) > 1:
        turned = {
            name: getattr(trial.tiles, name)[::-1] for name in ("centers", "contexts", "weights")
        }
        if np.array_equal(drawn, trial.run(other, seed=2, **turned).words[2]):
            raise JaxvecError(
                "The sampler would give the same negatives in every step. It is traced once, so "
                "draw with jax.random from its `key`, and not with NumPy."
            )


def _check_ids(outcome: Outcome, structure: Structure, data: Dataset) -> None:
    words, contexts = len(data.vocabulary.words), data.vocabulary.contexts.words
    two_kinds = contexts != data.vocabulary.words
    for name, lookups in outcome.ids.items():
        uses = [any(np.array_equal(x, ids.ravel()) for x in lookups) for ids in outcome.words[:2]]
        if two_kinds and all(uses):
            raise JaxvecError(
                f"The table {name!r} is looked up by centers and by contexts, but the two columns "
                "of the pairs have ids of their own. Give the model `one_vocabulary = True`."
            )
        rows, ids = structure.shape(name)[0], np.concatenate([np.zeros(0, int), *lookups])
        if len(strays := ids[(ids < 0) | (ids >= rows)]):
            also = f" and {len(contexts):,} in vocabulary.contexts" if two_kinds else ""
            raise JaxvecError(
                f"The table {name!r} has {rows:,} rows, and the id {strays[0]:,} is looked up in "
                f"it. There are {words:,} words{also}. Ids must be in range even at a weight of 0."
            )


def _check_projection(
    name: str, at_start: np.ndarray, rows: np.ndarray, alone: np.ndarray, twice: np.ndarray
) -> None:
    if not np.isfinite(at_start).all():
        raise JaxvecError(f"`project` is not finite on the first rows of {name!r}. They may be 0.")
    if not np.allclose(rows[:1], alone, 1e-3, 1e-5, equal_nan=True):
        raise JaxvecError(f"`project` mixes the rows of {name!r}. Take norms with axis=-1.")
    if not np.allclose(rows, twice, 1e-3, 1e-5, equal_nan=True):
        raise JaxvecError(f"`project` changes rows of {name!r} that it has projected already.")


def _check_result(model: Model, params: Params, words: int) -> None:
    shape = np.shape(model.vectors(params))
    if len(shape) != 2 or shape[0] != words:
        raise JaxvecError(
            f"The model's vectors must have a row for each of the {words:,} words, and have shape "
            f"{shape}. They are its table 'inputs', unless it has a method vectors(self, params)."
        )
    if strange := model.arrays(params).keys() - set(owned.ARRAYS):
        raise JaxvecError(f"`arrays` may give {', '.join(owned.ARRAYS)}, and not {min(strange)!r}.")
