"""What runs is what is recorded, whatever a user's loss or schedule reads or forgets."""

import dataclasses
import json
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec.cli.main import run

QUICK = {"dim": 8, "sample": 0, "epochs": 1, "progress": False}
SCALES = np.ones(100, np.float32)


def scaled(positive, weights, negative):
    loss = jaxvec.losses.negative_sampling(positive, weights, negative, negatives=5)
    return (SCALES * loss[..., None]).mean(-1)


@jax.jit
def jitted_scale():
    return jnp.mean(SCALES)


def scaled_in_a_helper(positive, weights, negative):
    loss = jaxvec.losses.negative_sampling(positive, weights, negative, negatives=5)
    return jitted_scale() * loss


@dataclasses.dataclass
class Scaled:
    """With `eq` and without `frozen`, it cannot be hashed."""

    scale: float

    def __call__(self, positive, weights, negative):
        return self.scale * jaxvec.losses.negative_sampling(
            positive, weights, negative, negatives=5
        )


def first_loss(folder, name="metrics.jsonl", key="loss"):
    return json.loads((folder / name).read_text().splitlines()[0])[key]


@pytest.mark.parametrize("loss", [scaled, scaled_in_a_helper])
def test_a_loss_is_trained_with_the_globals_that_it_reads_now(topics_file, tmp_path, loss):
    for scale in 1, 2:
        SCALES[:] = scale
        folder = tmp_path / str(scale)
        jaxvec.train(topics_file, folder, loss=loss, held_out=topics_file, **QUICK)
        held_out = first_loss(folder, "scores.jsonl", "held_out_loss")
        assert first_loss(folder) == pytest.approx(scale * 6 * np.log(2), rel=1e-4)
        assert held_out == pytest.approx(scale * 6 * np.log(2), rel=1e-4)
    with pytest.raises(JaxvecError, match="computed something else"):
        jaxvec.train(topics_file, tmp_path / "1", loss=loss, **QUICK)


def test_a_workdir_sees_a_change_that_shows_only_with_its_own_negatives(topics, tmp_path):
    def loss(*scores, negatives):
        return jaxvec.losses.negative_sampling(*scores, negatives=min(most, negatives))

    most = 8
    jaxvec.train(topics, tmp_path, loss=loss, negatives=10, **QUICK)
    most = 6
    with pytest.raises(JaxvecError, match="computed something else"):
        jaxvec.train(topics, tmp_path, loss=loss, negatives=10, **QUICK)


def test_a_schedule_is_too(topics):
    def schedule(progress):
        return factor + 0 * progress

    results = []
    for factor in 1, 0.5:  # noqa: B007
        results.append(jaxvec.train(topics, schedule=schedule, learning_rate=0.04, **QUICK).matrix)
    halved = jaxvec.train(topics, schedule="constant", learning_rate=0.02, **QUICK).matrix
    np.testing.assert_allclose(results[1], halved, atol=1e-5)
    assert abs(results[0] - halved).max() > 0.01


def test_objects_are_losses_and_a_sweep_tells_them_apart(topics, tmp_path):
    report = jaxvec.sweep(topics, tmp_path, {"loss": [Scaled(1), Scaled(2)]}, workers=1, **QUICK)
    losses = [first_loss(tmp_path / "trials" / row["trials"][0]) for row in report.records()]
    np.testing.assert_allclose(losses, np.array([6, 12]) * np.log(2), rtol=1e-4)


def test_each_loss_has_the_modules_beside_it_as_they_are_now(topics, tmp_path):
    source = "import jaxvec, knob\ndef loss(p, w, n):\n"
    source += "    return knob.K * jaxvec.losses.negative_sampling(p, w, n, negatives=5)\n"
    for step, (folder, scale) in enumerate([("a", 1), ("b", 2), ("a", 2.0)]):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "mine.py").write_text(source)
        (tmp_path / folder / "knob.py").write_text(f"K = {scale}")
        jaxvec.train(
            topics, tmp_path / str(step), loss=f"{tmp_path / folder}/mine.py:loss", **QUICK
        )
        assert first_loss(tmp_path / str(step)) == pytest.approx(scale * 6 * np.log(2), rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"model": "cbow"}, {"shared_negatives": 0}], ids=str)
def test_padding_teaches_nothing(topics, options):
    """The most frequent word stands alone on its lines, so only padding could move its vector."""

    def careless(positive, weights, negative):
        attraction = (weights * jax.nn.softplus(-positive)).sum(-1) / weights.sum(-1)
        return attraction + jax.nn.softplus(negative).mean(-1)

    lines = [["alone"]] * 1000 + topics[:500]
    slow, fast = (
        jaxvec.train(lines, loss=careless, learning_rate=rate, **options, **QUICK)
        for rate in (0.05, 0.1)
    )
    assert slow.words[0] == "alone" and (slow["alone"] == fast["alone"]).all()
    assert (slow["t1w1"] != fast["t1w1"]).all()


def test_gloves_padding_teaches_nothing(topics):
    def relative(scores, counts):  # Infinite at the count of 1 that padding is given.
        return jnp.abs(scores / jnp.log(counts) - 1)

    vectors = jaxvec.train(topics, model="glove", loss=relative, dim=4, progress=False)
    assert np.isfinite(vectors.matrix).all()


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (optax.cosine_decay_schedule(1.0, 1000), "steps or epochs"),
        (optax.linear_schedule(1.0, 0.0, 5), "steps or epochs"),
        (optax.warmup_cosine_decay_schedule(0.0, 1.0, 1, 10), "steps or epochs"),
        (optax.exponential_decay(1.0, 1000, 0.5), "steps or epochs"),
        (optax.piecewise_constant_schedule(1.0, {5000: 0.1}), "steps or epochs"),
        (lambda step: 1 - step / 10_000, "steps or epochs"),
        (optax.warmup_cosine_decay_schedule(0.0, 1.0, 100, 1000), "peaks at 0.01"),
        (lambda progress: 1 - 2 * progress, "negative"),
        (lambda progress: 1.0 if progress < 0.5 else 0.1, "jax.numpy"),
    ],
)
def test_a_schedule_that_is_not_of_progress_is_refused(topics, schedule, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.train(topics, schedule=schedule, **QUICK)


@pytest.mark.parametrize("schedule", [lambda p: 1 - 0.2 * p, optax.constant_schedule(1.0)])
def test_a_gentle_schedule_is_not(topics, purity, schedule):
    assert (
        purity(jaxvec.train(topics, schedule=schedule, **QUICK)) > 0.7  # Chance is 0.15.
    )


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("glove", ["--corpus=*.txt", "--model=glove", "--dim=4"]),
        ("docstrings", ["--corpus=docstrings", "--max_tokens=3000", "--model=ppmi"]),
    ],
)
def test_a_workdir_may_be_named_like_a_loss_or_a_corpus(
    topics_file, tmp_path, monkeypatch, name, flags
):
    (folder := tmp_path / "runs [old]").mkdir()
    monkeypatch.chdir(folder)
    Path("text.txt").write_bytes(topics_file.read_bytes())
    assert run(["train", *flags, f"--workdir={name}"]) == 0
    monkeypatch.chdir(tmp_path)
    assert run(["train", f"--flagfile={folder / name}/repeat.flags", "--workdir=again"]) == 0
    assert (jaxvec.load("again").matrix != jaxvec.load(folder / name).matrix).sum() == 0
