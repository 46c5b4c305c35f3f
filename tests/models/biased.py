"""The example model, and what the tests of users' models share."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

import jaxvec

FILE = Path(__file__).parents[2] / "experiments/examples/biased.py"
Biased = runpy.run_path(FILE)["Biased"]
QUICK = {"dim": 12, "sample": 0, "epochs": 2, "progress": False}


def variant(**members):
    return type("Variant", (Biased,), members)()


def same(a, b, **tolerances):
    check = np.testing.assert_allclose if tolerances else np.testing.assert_array_equal
    jax.tree.map(lambda x, y: check(x, y, **tolerances), a, b)


def averaging(self, params, batch):
    """CBOW, as a user might write it."""
    sizes = jnp.maximum(batch.weights.sum(-1, keepdims=True), 1)
    hidden = batch.weights / sizes @ params["inputs"][batch.contexts]
    positive = (hidden * params["outputs"][batch.centers]).sum(-1)
    negative = jaxvec.scores(hidden, params["outputs"][batch.negatives])
    return jaxvec.losses.softplus(-positive) + 5 * jaxvec.losses.softplus(negative).mean(-1)


def with_init(change):
    return variant(init=lambda self, *arguments: change(Biased.init(self, *arguments)))
