"""A mistake in a user's model is named before training starts."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError, Table
from jaxvec.cli.main import run

from .biased import FILE, QUICK, Biased, averaging, variant, with_init


def with_term(term):
    return variant(
        loss=lambda self, params, batch: Biased.loss(self, params, batch) + term(params, batch)
    )


class Undecorated(jaxvec.Model):
    margin: float = 1.0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (variant(loss=lambda self, *a: Biased.loss(self, *a).sum()), "one value for each center"),
        (with_term(lambda p, b: (p["outputs"] ** 2).sum()), "'outputs' whole"),
        (with_term(lambda p, b: p["inputs"][b.centers] @ p["outputs"].T), "'outputs' whole"),
        (with_term(lambda p, b: jnp.take(p["bias"], b.centers)), "whole.*table\\[ids\\]"),
        (with_term(lambda p, b: p["bias"][:5].sum()), "'bias' whole"),
        (with_term(lambda p, b: jax.vmap(lambda i: p["bias"][i])(b.centers)), "inside jax.vmap"),
        (with_term(lambda p, b: p["bias"][b.centers + 1]), "'bias' has 60 rows, and the id 60"),
        (with_term(lambda p, b: p["bias"][b.centers - 1]), "the id -1"),
        (with_term(lambda p, b: p["bias"][b.weights[..., 0]]), "integer ids"),
        (with_term(lambda p, b: p["bias"][b.centers] / b.weights.sum(-1)), "not finite"),
        (with_init(lambda p: p | {"outputs": Table(p["outputs"].values[:50])}), "'outputs' has 50"),
        (with_init(lambda p: p | {"outputs": Table(p["outputs"].values[:, :5])}), "scores takes"),
        (with_init(lambda p: {"words": p.pop("inputs"), **p}), "no table 'inputs'"),
        (with_init(lambda p: jax.tree.leaves(p)), "no table"),
        (with_init(lambda p: p | {"count": 3}), "'count' must be an array of floats"),
        (variant(vectors=lambda self, params: params["bias"]), "a row for each of the 60 words"),
        (variant(project=lambda self, name, rows: rows[0]), "`project` must"),
        (variant(loss=lambda self, p, b: p["bias"][b.centers] ** 2), "does not use batch.weights"),
        (variant(project=lambda self, name, x: x / jnp.maximum(1, abs(x).max())), "mixes the rows"),
        (variant(project=lambda self, name, x: x / abs(x)), "`project` is not finite"),
        (variant(project=lambda self, name, x: 0.9 * x), "projected already"),
        (variant(project=lambda self, rows: rows), "project, after self, must take .name, rows."),
        (variant(window=2), "Annotate it"),
        (with_init(lambda p: p | {"bias": Table(np.random.default_rng().random(60))}), "each time"),
        (with_term(lambda p, b: p["bias"][b.counts]), "lacks that field"),
        (variant(data="window"), "one of windows, pairs"),
        (variant(defaults={"epoch": 1}), "Did you mean epochs"),
        (jaxvec.Model(), "needs a method init"),
        (Undecorated, "dataclass"),
        (averaging, "subclass of jaxvec.Model"),
    ],
)
def test_a_mistake_is_named_before_training(topics, tmp_path, model, message):
    with pytest.raises(JaxvecError, match=message):
        jaxvec.train(topics, tmp_path, model=model, **QUICK)
    assert not (tmp_path / "metrics.jsonl").exists()


def test_the_command_gives_the_line_of_a_mistake(topics_file, tmp_path, capsys):
    (file := tmp_path / "m.py").write_text(
        FILE.read_text().replace('["bias"][ids]', '["bais"][ids]')
    )
    line = 1 + file.read_text().split("bais")[0].count("\n")
    assert (
        run(
            [
                "train",
                f"--corpus={topics_file}",
                f"--workdir={tmp_path}/r",
                f"--model={file}:Biased",
            ]
        )
        == 1
    )
    assert f"{file}, line {line}: KeyError: 'bais'" in capsys.readouterr().err
