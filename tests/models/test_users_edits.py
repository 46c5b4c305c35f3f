"""An edit of a user's model is noticed, and an upgrade of JAX is not."""

import json

import jax
import numpy as np
import optax
import pytest

import jaxvec
from jaxvec import JaxvecError, Table
from jaxvec.runs import fingerprints

from .biased import QUICK, Biased, same, variant, with_init

SCALE = np.ones(50, np.float32)


def scaled(self, params, batch):
    return SCALE.mean() * Biased.loss(self, params, batch)


@pytest.fixture
def upgrade(monkeypatch):
    """From then on, libraries have other versions and give other programs."""

    def upgraded():
        digest = fingerprints.compiling.digest
        monkeypatch.setattr(fingerprints, "_versions", lambda: {"jax": "99"})
        monkeypatch.setattr(fingerprints.compiling, "digest", lambda program: digest(program)[::-1])

    yield upgraded
    SCALE[:] = 1


def test_an_edit_is_noticed_and_an_upgrade_is_not(topics, tmp_path, stop, upgrade):
    options = QUICK | {"model": variant(loss=scaled), "epochs": 4}
    whole = jaxvec.train(topics, **options)
    stop(1, topics, tmp_path, **options)
    for scale, change in (1.00001, lambda: None), (1.1, upgrade):
        SCALE[:] = scale
        change()
        with pytest.raises(JaxvecError, match="computed something else"):
            jaxvec.train(topics, tmp_path, **options)
    assert jaxvec.train(topics, **options).history[0]["loss"] == pytest.approx(6.6 * np.log(2))
    SCALE[:] = 1
    same(jaxvec.train(topics, tmp_path, **options).params, whole.params)
    assert json.loads((tmp_path / "config.json").read_text())["traced_with"] == {"jax": "99"}


def test_a_sweep_goes_on_after_an_upgrade(topics, tmp_path, upgrade):
    def loss(*scores):
        return SCALE.mean() * jaxvec.losses.negative_sampling(*scores, negatives=5)

    def trials(seeds):
        report = jaxvec.sweep(topics[:300], tmp_path, loss=loss, seeds=seeds, workers=1, **QUICK)
        return [len(row["trials"]) for row in report.records()]

    assert trials(1) == [1]
    upgrade()
    assert trials(2) == trials(2) == [2]
    SCALE[:] = 2
    assert trials(1) == [2, 1]


@jax.jit
def scaled_rows(rows):
    return SCALE.mean() * rows


def test_its_vectors_read_todays_globals_too(topics, upgrade):
    model = variant(vectors=lambda self, params: scaled_rows(params["inputs"]))
    first = jaxvec.train(topics[:100], model=model, **QUICK).matrix
    SCALE[:] = 2
    np.testing.assert_allclose(jaxvec.train(topics[:100], model=model, **QUICK).matrix, 2 * first)


def test_after_an_upgrade_an_edit_of_init_is_noticed(topics, tmp_path, upgrade):
    model = with_init(lambda p: p | {"inputs": Table(p["inputs"].values * SCALE[0])})
    first = jaxvec.train(topics[:100], tmp_path, model=model, **QUICK).matrix
    upgrade()
    same(jaxvec.train(topics[:100], tmp_path, model=model, **QUICK).matrix, first)
    SCALE[:] = 2
    with pytest.raises(JaxvecError, match="computed something else"):
        jaxvec.train(topics[:100], tmp_path, model=model, **QUICK)


def test_after_an_upgrade_optimisers_that_differ_late_stay_apart(topics, tmp_path, upgrade):
    def rows(*drops):
        rates = [optax.piecewise_constant_schedule(0.05, {drop: 0.5}) for drop in drops]
        vary = {"optimizer": list(map(optax.sgd, rates))}
        report = jaxvec.sweep(topics[:100], tmp_path, vary, workers=1, **QUICK)
        return [row["trials"] for row in report.records()]

    (first,) = rows(10)
    upgrade()
    assert (both := rows(30, 10))[0] == first and len(both) == 2
