import functools
import json
import math

import jax
import jax.numpy as jnp
import numpy as np
import optax
import orbax.checkpoint as ocp
import pytest

import jaxvec
from jaxvec.errors import DivergedError, JaxvecError
from jaxvec.runs import workdir

QUICK = {"dim": 16, "sample": 0, "progress": False}


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("objective", ["negative", "hierarchical", "softmax"])
def test_every_combination_learns_the_topics(topics, purity, model, objective):
    assert purity(jaxvec.train(topics, model=model, objective=objective, **QUICK)) > 0.99


@pytest.mark.parametrize(
    "options",
    [
        {"optimizer": "adagrad", "devices": 2, "schedule": "cosine"},
        {"optimizer": "adam", "devices": 2, "objective": "hierarchical"},
        {"shared_negatives": 0, "context": "left"},
        {"context": "line", "schedule": optax.exponential_decay(1, 1, 0.05)},
        {"window": 20, "negatives": 100, "devices": 4},
    ],
    ids=lambda options: "-".join(options),
)
def test_variations_learn_them_too(topics, purity, options):
    assert purity(jaxvec.train(topics, **QUICK, **options)) > 0.99


def sampled_softmax(positive, weights, negative, *, positive_log_noise, negative_log_noise):
    positive = positive - positive_log_noise
    rest = jax.nn.logsumexp(negative - negative_log_noise, -1, keepdims=True)
    return (weights * (jnp.logaddexp(positive, rest) - positive)).sum(-1)


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_a_users_own_loss(topics, purity, tmp_path, model):
    vectors = jaxvec.train(topics, tmp_path, model=model, loss=sampled_softmax, **QUICK)
    assert purity(vectors) > 0.99
    shared = json.loads((tmp_path / "config.json").read_text())["options"]["shared_negatives"]
    assert metrics(tmp_path)[0]["loss"] == pytest.approx(math.log(1 + shared), abs=0.15)
    again = jaxvec.train(topics, tmp_path, model=model, loss=sampled_softmax, **QUICK)
    np.testing.assert_array_equal(again.matrix, vectors.matrix)


def test_a_loss_for_single_contexts_may_broadcast_them(topics, purity, tmp_path):
    def pairwise(positive, weights, negative):
        return (weights * jax.nn.softplus(negative - positive)).mean(-1)

    assert purity(jaxvec.train(topics, tmp_path, model="cbow", loss=pairwise, **QUICK)) > 0.99


@pytest.mark.parametrize("devices", [1, 2])
def test_a_seed_repeats_bit_for_bit(topics, tmp_path, devices):
    before = jax.devices()
    first = jaxvec.train(topics, tmp_path, devices=devices, seed=1, **QUICK)
    again, other = (jaxvec.train(iter(topics), devices=devices, seed=s, **QUICK) for s in (1, 2))
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()
    assert jax.devices() == before
    losses = [row["loss"] for row in metrics(tmp_path)]
    assert losses[0] == pytest.approx(6 * math.log(2), rel=1e-5) and np.mean(losses[-20:]) < 2.5


def test_the_workdir(topics_file, tmp_path):
    vectors = jaxvec.train(topics_file, tmp_path, **QUICK)
    record = json.loads((tmp_path / "config.json").read_text())
    assert record["format_version"] == 6 and record["corpus"]["tokens"] == 18_000
    assert metrics(tmp_path)[-1]["words"] == 5 * 18_000
    with ocp.CheckpointManager(tmp_path / "checkpoints") as manager:
        tables = manager.restore(manager.latest_step(), args=ocp.args.PyTreeRestore())
    np.testing.assert_array_equal(tables["inputs"]["values"], vectors.matrix)
    np.testing.assert_array_equal(jaxvec.load(tmp_path)["T0W1!"], vectors["t0w1"])
    repeated = jaxvec.train(topics_file, progress=False, **record["options"])
    np.testing.assert_array_equal(repeated.matrix, vectors.matrix)


def test_another_run_is_never_overwritten(topics, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    vectors, before = jaxvec.train(topics, tmp_path, **QUICK), contents()
    with pytest.raises(JaxvecError, match="--seed was 0 and is now 1"):
        jaxvec.train(topics, tmp_path, seed=1, **QUICK)
    with pytest.raises(JaxvecError, match="corpus was different"):
        jaxvec.train(topics[::-1], tmp_path, **QUICK)
    with workdir.locked(tmp_path), pytest.raises(JaxvecError, match="A run is training"):
        jaxvec.train(topics, tmp_path, **QUICK)
    np.testing.assert_array_equal(jaxvec.train(topics, tmp_path, **QUICK).matrix, vectors.matrix)
    assert contents() == before


@pytest.mark.parametrize("name", ["config.json", "metrics.jsonl"])
def test_nor_are_a_strangers_files(topics, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(JaxvecError, match="Choose another"):
        jaxvec.train(topics, tmp_path, **QUICK)
    assert (tmp_path / name).read_text() == "{}"


@pytest.mark.parametrize("max_move", [0, 1])
def test_divergence_stops_the_run_and_frees_the_workdir(topics, tmp_path, max_move):
    with pytest.raises(DivergedError, match="--learning_rate"):
        jaxvec.train(topics, tmp_path, learning_rate=1000, max_move=max_move, **QUICK)
    assert not (tmp_path / "vectors.npy").exists()
    assert len(jaxvec.train(topics, tmp_path, **QUICK)) == 60
    assert "1000.0" in (tmp_path / "unfinished" / "1" / "config.json").read_text()


def test_a_failed_checkpoint_keeps_the_vectors(topics, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(ocp.CheckpointManager, "save", full)
    with pytest.raises(JaxvecError, match="vectors are saved.*No space"):
        jaxvec.train(topics, tmp_path, **QUICK)
    assert len(jaxvec.load(tmp_path)) == 60


def test_what_a_partial_binds_stays_bound(topics, tmp_path):
    loss = functools.partial(jaxvec.losses.negative_sampling, negatives=15)
    jaxvec.train(topics, tmp_path, loss=loss, epochs=1, **QUICK)
    assert metrics(tmp_path)[0]["loss"] == pytest.approx(16 * math.log(2), rel=1e-5)


@pytest.mark.parametrize("objective", ["negative", "hierarchical", "softmax"])
def test_one_repeated_word_stays_calm(topics, objective):
    vectors = jaxvec.train([["spam"] * 5000, *topics[:300]], objective=objective, **QUICK)
    assert np.linalg.norm(vectors.matrix, axis=1).max() < 10


@pytest.mark.parametrize("objective", ["negative", "hierarchical"])
def test_one_sentence_trains(objective, tmp_path):
    line = ["you", "say", "goodbye", "and", "i", "say", "hello"]
    options = {"min_count": 1, "objective": objective, "epochs": 200, "progress": False}
    assert set(jaxvec.train([line], tmp_path, **options)) == set(line)
    losses = [row["loss"] for row in metrics(tmp_path) if row["loss"]]
    assert np.mean(losses[-10:]) < 0.95 * np.mean(losses[:10])
    assert jaxvec.train([["word"] * 9], **options).words == ["word"]


def test_a_corpus_without_pairs_is_refused():
    with pytest.raises(JaxvecError, match="no word has a context"):
        jaxvec.train([["a"], ["b"]] * 9, **QUICK)
    with pytest.raises(JaxvecError, match="--sample=0"):
        jaxvec.train([["a", "b"]] * 9, **QUICK | {"sample": 1e-12})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dim": 2 * 10**9}, "GB of memory.*--dim"),
        (
            {"batch_size": 2**22, "negatives": 20, "shared_negatives": 0, "dim": 1000},
            "--batch_size",
        ),
        ({"tokenizer": "words"}, "verbatim"),
        ({"batch_size": 8, "tile_size": 16}, "at least --tile_size"),
        ({"halo": False, "tile_size": 4}, "--nohalo needs"),
        ({"schedule": optax.linear_schedule(0.025, 0, 10_000)}, "peaks at 0.025"),
        ({"loss": lambda scores: scores}, "positive, weights, negative"),
        ({"loss": lambda p, w, n: (w * p).mean() - n.mean()}, "value for each example"),
        ({"loss": lambda p, w, n: w.sum(-1) * (n.mean(-1) - p.mean(-1))}, "weight is 0"),
        ({"loss": lambda p, w, n: (n - p).mean(-1), "model": "cbow"}, "weight is 0"),
        ({"loss": lambda p, w, n, *, alpha=1: w * p, "alpha": 2}, "option of your loss, rename"),
    ],
)
def test_refuses(topics, options, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.train(topics, **QUICK | options)


def test_a_whole_line_window_has_a_limit():
    with pytest.raises(JaxvecError, match="one has 1,001"):
        jaxvec.train([["a"] * 1001], context="line", **QUICK)
