"""A model from outside the package gets all that a built-in one has."""

import dataclasses
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import linen as nn

import jaxvec
from jaxvec import JaxvecError, Table
from jaxvec.cli.main import run
from jaxvec.errors import DivergedError
from jaxvec.training import replicas

from .biased import FILE, QUICK, Biased, averaging, same, variant


def test_it_trains_alike_from_the_command_from_python_and_in_a_sweep(topics_file, tmp_path, purity):
    before = list(sys.path)
    flags = [f"--corpus={topics_file}", "--dim=12", "--sample=0", "--epochs=2", "--negatives=3"]
    assert (
        run(["train", *flags, f"--workdir={tmp_path}/a", f"--model={FILE}:Biased", "--start=0.5"])
        == 0
    )
    stored = jaxvec.load(tmp_path / "a")
    direct = jaxvec.train(topics_file, model=Biased(negatives=3, start=0.5), **QUICK)
    same(stored.params, direct.params)
    assert purity(direct) > 0.99 and 0 < abs(direct.params["log_scale"] - 0.5) < 1
    assert direct.params["bias"].shape == (60,) and direct.history[0]["loss"] == pytest.approx(
        4 * np.log(2)
    )
    assert [row["loss"] for row in stored.history] == [row["loss"] for row in direct.history]
    same(jaxvec.load(tmp_path / "a", table="context").matrix, direct.params["outputs"])

    varied = [f"--vary=model=svd,{FILE}:Biased", "--vary=start=0,0.5", "--workers=1"]
    assert run(["sweep", *flags, f"--workdir={tmp_path}/s", *varied]) == 0
    rows = jaxvec.report(tmp_path / "s").records()
    assert [row["start"] for row in rows] == [None, 0, 0.5]
    trial = tmp_path / "s/trials" / rows[2]["trials"][0]
    same(jaxvec.load(trial).params, direct.params)
    assert run(["train", f"--flagfile={trial}/repeat.flags", f"--workdir={tmp_path}/b"]) == 0
    same(jaxvec.load(tmp_path / "b").params, direct.params)
    assert sys.path == before


def test_a_sweep_of_objects_in_workers_shows_their_fields(topics, tmp_path):
    vary = {"model": [Biased(), Biased(start=1)]}
    report = jaxvec.sweep(topics[:300], tmp_path, vary, workers=2, **QUICK)
    assert [(row["start"], len(row["trials"])) for row in report.records()] == [(0, 1), (1, 1)]


def test_opening_a_run_never_runs_its_model(topics, tmp_path):
    file = shutil.copy(FILE, tmp_path)
    jaxvec.train(topics, tmp_path / "run", model=f"{file}:Biased", **QUICK)
    Path(file).write_text("raise SystemExit")
    vectors = jaxvec.load(tmp_path / "run")
    assert vectors.params["log_scale"] and jaxvec.encode(vectors, ["t1w1"]).any()


@pytest.mark.parametrize(
    "options",
    [
        {"devices": 2, "parallel": "replicas", "optimizer": optax.adamw(0.02)},
        {"devices": 2, "parallel": "exact", "batch_size": 128},
    ],
    ids=["replicas", "exact"],
)
def test_it_resumes_bit_for_bit(topics, tmp_path, stop, options, monkeypatch, purity):
    monkeypatch.setattr(replicas, "SLAB", 16)
    options = QUICK | options | {"model": Biased(), "epochs": 5}
    whole = jaxvec.train(topics, **options)
    stop(1, topics, tmp_path, **options)
    resumed = jaxvec.train(topics, tmp_path, **options)
    same(resumed.params, whole.params)
    assert [row["loss"] for row in resumed.history] == [row["loss"] for row in whole.history]
    assert purity(whole) > 0.99


@dataclasses.dataclass(frozen=True)
class Deep(jaxvec.Model):
    """A Flax layer, rows that are matrices and stay in a ball, and a table with an odd name."""

    def init(self, key, vocabulary, dim):
        size, layer = len(vocabulary.words), nn.Dense(dim).init(key, jnp.zeros(dim))
        senses = Table(0.1 * jax.random.normal(key, (size, 2, dim)))
        return {
            "words": {"senses/all": senses},
            "run": Table(np.zeros((size, dim))),
            "layer": layer,
        }

    def loss(self, params, batch):
        mean = params["words"]["senses/all"][batch.centers].mean(-2)
        hidden = nn.Dense(mean.shape[-1]).apply(params["layer"], mean)
        positive, negative = (
            jaxvec.scores(hidden, params["run"][x]) for x in (batch.contexts, batch.negatives)
        )
        return jaxvec.losses.negative_sampling(positive, batch.weights, negative, negatives=5)

    def project(self, name, rows):
        lengths = jnp.linalg.norm(rows, axis=-1, keepdims=True)
        return rows / jnp.maximum(1, lengths / 0.4) if name == "words.senses/all" else rows

    def vectors(self, params):
        return params["words"]["senses/all"].mean(1)


class ByOffset(Biased):
    """It looks rows up by ids that are the same for all tiles."""

    def init(self, key, vocabulary, dim):
        return super().init(key, vocabulary, dim) | {"gates": Table(jnp.zeros(11))}

    def loss(self, params, batch):
        gates = 2 * jax.nn.softmax(params["gates"][batch.offsets.clip(-5, 5) + 5])
        return super().loss(params, batch.replace(weights=batch.weights * gates * 8))


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        ((2, 4), {"model": Biased()}),
        ((2,), {"model": ByOffset(), "optimizer": "adagrad"}),
        ((4,), {"model": Deep(), "optimizer": optax.adagrad(0.1)}),
    ],
    ids=["biased", "offsets", "deep"],
)
def test_split_tables_agree_with_one_device(topics, counts, options):
    options = QUICK | options | {"parallel": "exact", "batch_size": 96, "epochs": 1, "dim": 10}
    one = jaxvec.train(topics[:400], devices=1, **options).params
    for count in counts:
        same(jaxvec.train(topics[:400], devices=count, **options).params, one, atol=1e-4)


def test_any_pytree_is_trained_projected_saved_and_opened(topics, tmp_path, stop, purity):
    options = QUICK | {"model": Deep(), "devices": 2, "parallel": "replicas", "epochs": 4}
    stop(1, topics, tmp_path, **options)
    vectors = jaxvec.train(topics, tmp_path, **options)
    lengths = np.linalg.norm(vectors.params["words"]["senses/all"], axis=-1)
    assert purity(vectors) > 0.99 and lengths.max() == pytest.approx(0.4, abs=1e-5)
    assert vectors.params["layer"]["params"]["bias"].any()
    same(jaxvec.load(tmp_path).params, vectors.params)


@dataclasses.dataclass(frozen=True)
class Factors(jaxvec.Model):
    data = "cooccurrence"

    def init(self, key, vocabulary, dim):
        values = 0.1 * jax.random.normal(key, (2, len(vocabulary.words), dim))
        return {"inputs": Table(values[0]), "outputs": Table(values[1])}

    def loss(self, params, batch):
        scores = jaxvec.scores(params["inputs"][batch.centers], params["outputs"][batch.contexts])
        return (batch.weights * (scores - jnp.log(batch.counts) + 4) ** 2).sum(-1) / 2


def test_it_may_learn_from_counts():
    generator = np.random.default_rng(0)
    lines = [generator.integers(20, size=30) for _ in range(300)]
    vectors = jaxvec.train(lines, model=Factors, dim=20, epochs=300, progress=False)
    logs = np.log(jaxvec.cooccurrence(lines, progress=False).matrix.toarray()) - 4
    assert abs(vectors.params["inputs"] @ vectors.params["outputs"].T - logs).mean() < 0.1


@pytest.mark.parametrize("given", [False, True])
def test_it_may_learn_from_pairs(topics, purity, given):
    pairs = [pair for line in topics for pair in zip(line, line[1:], strict=False)]
    options = {"context": "pairs"} if given else {"window": 2}
    assert (
        purity(
            jaxvec.train(
                pairs if given else topics, model=variant(data="pairs"), **QUICK, **options
            )
        )
        > 0.99
    )


def test_the_shortcuts_are_taken_only_where_they_leave_its_loss_as_it_is(topics):
    plain, mean = (
        jaxvec.Trainer(topics, model=each, **QUICK) for each in (Biased(), variant(loss=averaging))
    )
    assert (plain.options["halo"], plain.padding) == (False, {"inputs": 4, "outputs": 4})
    assert (mean.options["halo"], mean.padding) == (True, {})


def test_offsets_are_the_contexts_places_less_the_centers():
    trainer = jaxvec.Trainer([range(100)], model=Biased(), min_count=1, halo=True, **QUICK)
    batch, words = next(trainer.chunks())[1], np.array(trainer.source.vocabulary.words)
    apart = words[batch.contexts][..., None, :] - words[batch.centers][..., None]
    assert batch.weights.any() and ((apart == batch.offsets) | (batch.weights == 0)).all()


def test_it_starts_from_earlier_vectors(topics):
    old = jaxvec.train(topics, model="svd", dim=12, progress=False)
    options = QUICK | {"learning_rate": 1e-9, "init_from": old}
    same(jaxvec.train(topics, model=Biased(), **options).matrix, old.matrix, atol=1e-5)


def test_the_cap_and_the_divergence_check_hold(topics):
    with pytest.raises(DivergedError):
        jaxvec.train(topics, model=Biased(), learning_rate=1000, **QUICK)
    trainer = jaxvec.Trainer(topics, model=Biased(), learning_rate=1000, max_move=0.25, **QUICK)
    state, _ = jax.jit(trainer.step)(trainer.init(), next(trainer.chunks())[0])
    params = trainer.params(state)
    assert 0.1 < np.linalg.norm(params["outputs"], axis=1).max() <= 0.2501
    assert 0.1 < abs(params["bias"]).max() <= 0.2501


@dataclasses.dataclass(frozen=True)
class Tied(jaxvec.Model):
    """One table for both sides, in a named tuple."""

    seed: int = 0
    data = "pairs"
    defaults = {"context": "pairs"}

    def init(self, key, vocabulary, dim):
        values = np.random.default_rng(self.seed).normal(0, 0.1, (len(vocabulary.words), dim))
        return TiedParams(Table(values))

    def loss(self, params, batch):
        centers = params.inputs[batch.centers]
        positive, negative = (
            jaxvec.scores(centers, params.inputs[x]) for x in (batch.contexts, batch.negatives)
        )
        return jaxvec.losses.negative_sampling(positive, batch.weights, negative, negatives=1)


class TiedParams(NamedTuple):
    inputs: Table


class OneVocabulary(Tied):
    one_vocabulary = True


CHILDREN = [(f"child{n}", f"parent{n % 6}") for n in range(30)] * 100


def test_one_table_for_both_columns_needs_one_vocabulary(tmp_path):
    with pytest.raises(JaxvecError, match="one_vocabulary = True"):
        jaxvec.train(CHILDREN, model=Tied(), **QUICK)
    for _ in range(2):  # The second time, the run is finished.
        vectors = jaxvec.train(CHILDREN, tmp_path, model=OneVocabulary(), **QUICK | {"epochs": 10})
        np.testing.assert_array_equal(vectors.params.inputs, vectors.matrix)
    parents = vectors[[f"parent{n}" for n in range(6)]]
    assert [(parents @ vectors[f"child{n}"]).argmax() for n in range(30)] == [*range(6)] * 5


def test_a_model_that_reads_the_seed_has_one_row_in_a_sweep(tmp_path):
    (row,) = jaxvec.sweep(
        CHILDREN, tmp_path, model=OneVocabulary(), seeds=2, workers=1, **QUICK
    ).records()
    assert len(row["trials"]) == 2


@pytest.mark.parametrize(
    "dense",
    [optax.contrib.muon(0.01), optax.chain(optax.add_noise(0.01, 0.5, 0), optax.lamb(0.01))],
    ids=["muon", "noise"],
)
def test_dense_parameters_take_optimisers_that_mix_entries(topics, tmp_path, dense, purity):
    assert (
        purity(jaxvec.train(topics, tmp_path, model=Deep(), dense_optimizer=dense, **QUICK)) > 0.9
    )
