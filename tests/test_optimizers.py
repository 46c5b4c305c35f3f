import jax
import numpy as np
import optax
import pytest

import jaxvec
from jaxvec import JaxvecError

QUICK = {"dim": 12, "sample": 0, "epochs": 2, "progress": False}


def test_optaxs_sgd_is_ours_with_its_schedule_and_cap(topics):
    ours = jaxvec.train(topics, learning_rate=0.05, max_move=0, **QUICK).matrix
    for options in {"optimizer": optax.sgd(0.05)}, {"optimizer": optax.sgd, "learning_rate": 0.05}:
        theirs = jaxvec.train(topics, max_move=0, **options, **QUICK).matrix
        np.testing.assert_allclose(theirs, ours, atol=1e-3)


def test_rows_outside_the_batch_neither_decay_nor_drift(topics):
    optimizer = optax.chain(optax.add_decayed_weights(0.1), optax.sgd(0.1, momentum=0.9))
    trainer = jaxvec.Trainer(topics, optimizer=optimizer, **QUICK)
    state, chunk, step = trainer.init(), next(trainer.chunks()), jax.jit(trainer.step)
    for index in range(30):
        before, (state, _) = trainer.params(state)["inputs"], step(state, chunk[index])
    moved = np.flatnonzero((trainer.params(state)["inputs"] != before).any(1))
    assert 0 < len(moved) < 30 and set(moved) <= set(np.ravel(chunk[29].centers))


def test_one_from_a_file_is_recorded_and_its_edit_noticed(topics, tmp_path, purity):
    (file := tmp_path / "o.py").write_text("import optax\nmine = optax.adamw(0.02)")
    options = QUICK | {"optimizer": f"{file}:mine", "objective": "hierarchical"}
    assert purity(jaxvec.train(topics, tmp_path / "run", **options)) > 0.99
    file.write_text(file.read_text().replace("0.02", "0.03"))
    with pytest.raises(JaxvecError, match="computed something else"):
        jaxvec.train(topics, tmp_path / "run", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"optimizer": optax.chain(optax.clip_by_global_norm(1e4), optax.adam(0.1))},
            "mixes entries",
        ),
        ({"optimizer": optax.adafactor(0.1)}, "mixes entries"),
        ({"optimizer": optax.lamb(0.1)}, "mixes entries"),
        ({"optimizer": optax.polyak_sgd()}, "cannot be called"),
        (
            {"optimizer": optax.adam(0.1), "learning_rate": 0.1},
            "does not apply with your optimizer",
        ),
        ({"optimizer": optax.adam}, "Give --learning_rate"),
        ({"optimizer": 0.1}, "must be an optax transformation"),
        ({"optimizer": "adamw"}, "one of sgd, adagrad, adam, or FILE.py:NAME"),
    ],
)
def test_one_that_cannot_run_on_rows_is_refused(topics, options, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.train(topics, **options, **QUICK)
