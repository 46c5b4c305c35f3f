"""A loop of one's own, the callback and the history."""

import jax
import numpy as np
import pytest

import jaxvec
from jaxvec.training import devices

QUICK = {"dim": 10, "sample": 0, "epochs": 2, "progress": False}


def looped(trainer, state, transform, axis_name=None):
    def run(state, chunk):
        return jax.lax.fori_loop(
            0, chunk.steps, lambda i, s: trainer.step(s, chunk[i], axis_name)[0], state
        )

    run = transform(run)
    for chunk in trainer.chunks():
        state = run(state, chunk)
    return trainer.vectors(state)


@pytest.mark.parametrize("options", [{}, {"model": "glove", "optimizer": "adam"}], ids=str)
def test_a_loop_under_jit_is_train(topics, options):
    trainer = jaxvec.Trainer(topics, **QUICK, **options)
    expected = jaxvec.train(topics, devices=1, **QUICK, **options).matrix
    np.testing.assert_allclose(looped(trainer, trainer.init(), jax.jit).matrix, expected, atol=1e-5)


@pytest.mark.parametrize("count", [1, 4])
def test_so_is_one_under_pmap(topics, count):
    options = QUICK | {"parallel": "exact", "batch_size": 96}
    trainer, cpus = jaxvec.Trainer(topics, **options), list(devices.cpu_mesh(count).devices)

    def pmap(run):
        mapped = jax.pmap(run, "d", in_axes=(0, None), devices=cpus)
        return lambda state, chunk: mapped(state, jax.device_get(chunk))

    vectors = looped(trainer, trainer.init(devices=count), pmap, "d")
    np.testing.assert_allclose(vectors.matrix, jaxvec.train(topics, **options).matrix, atol=1e-4)


def test_a_step_gives_the_mean_loss_before_it(topics):
    trainer = jaxvec.Trainer(topics, **QUICK)
    _, loss = jax.jit(trainer.step)(trainer.init(), next(iter(next(trainer.chunks()))))
    assert loss == pytest.approx(6 * np.log(2))


@pytest.mark.parametrize("stored", [False, True])
def test_the_callback_sees_each_epoch_and_its_numbers_join_the_history(
    topics, tmp_path, purity, stored
):
    (tmp_path / "pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 9\nt3w1 t4w2 1\n")
    seen = []

    def callback(vectors, metrics):
        seen.append((vectors, metrics))
        return {"purity": purity(vectors)}

    options = QUICK | {"similarity": tmp_path / "pairs"}
    vectors = jaxvec.train(
        topics, tmp_path / "run" if stored else None, callback=callback, **options
    )
    assert [metrics["epoch"] for _, metrics in seen] == [1, 2]
    np.testing.assert_array_equal(vectors.matrix, jaxvec.train(topics, **QUICK).matrix)
    assert (seen[0][0].matrix != vectors.matrix).any() and (
        seen[1][0].params["inputs"] == vectors.matrix
    ).all()
    last, scored = (
        vectors.history[-1],
        [r for r in vectors.history if r["pairs/spearman"] is not None],
    )
    assert last == seen[1][1] | {"purity": purity(vectors)} and last["loss"] < 3
    assert [row["epoch"] for row in scored] == [0, 1, 2]
    if stored:
        assert jaxvec.load(tmp_path / "run").history == vectors.history


def test_vectors_that_no_model_trained_have_no_params(topics):
    with pytest.raises(jaxvec.JaxvecError, match="trained model"):
        _ = jaxvec.train(topics, model="svd", dim=2, progress=False).params


def test_a_callback_that_fails_at_the_end_loses_no_training(topics, tmp_path):
    with pytest.raises(ZeroDivisionError):
        jaxvec.train(topics, tmp_path, callback=lambda _, row: 1 / (2 - row["epoch"]), **QUICK)
    assert (tmp_path / "checkpoints").exists()
    resumed = jaxvec.train(topics, tmp_path, **QUICK)
    np.testing.assert_array_equal(resumed.matrix, jaxvec.train(topics, **QUICK).matrix)
