"""The automatic settings away from the usual corpus and flags, and runs that learn nothing."""

import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec.cli.main import run


def baskets(lengths):
    """Each draws its items from one of 10 topics of 30. An item's topic is its id // 30."""
    rng = np.random.default_rng(0)
    return [30 * rng.integers(10) + rng.integers(30, size=length) for length in lengths]


def purity(vectors):
    near = zip(vectors.words, vectors.neighbors(vectors.words), strict=True)
    return np.mean([word // 30 == other // 30 for word, found in near for other, _ in found])


@pytest.mark.parametrize(
    ("lengths", "options"),
    [
        ([100] * 200, {"model": "cbow", "context": "line"}),
        ([300] * 80, {"model": "cbow", "context": "line", "objective": "hierarchical"}),
        ([100] * 200, {"model": "cbow", "window": 100, "optimizer": "adagrad"}),
        ([150] * 100 + [2] * 3000, {"context": "line"}),  # Few lines, but most tokens, are long.
    ],
    ids=["cbow", "tree", "window", "mixed"],
)
def test_many_contexts_get_a_lower_rate(lengths, options):
    assert purity(jaxvec.train(baskets(lengths), dim=16, progress=False, **options)) > 0.97


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam"])
@pytest.mark.parametrize("model", ["skipgram", "glove"])
def test_a_short_run_learns_as_well_as_at_any_other_rate(model, optimizer):
    lines = baskets([8] * 1200)
    options = {"model": model, "optimizer": optimizer, "dim": 16, "epochs": 3, "progress": False}
    automatic = jaxvec.train(lines, **options)
    rate = automatic.trained.options["learning_rate"]
    others = [purity(jaxvec.train(lines, learning_rate=rate * f, **options)) for f in (0.3, 2)]
    assert purity(automatic) > max(others) - 0.02


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        *(
            ({"sample": 1e-7, "model": m}, "--sample=0")
            for m in ("cbow", "doc2vec", "glove", "svd")
        ),
        ({"sample": 1e-7, "optimizer": "adam"}, "--sample=0"),
        ({"learning_rate": 1e-6}, "--learning_rate"),
        ({"loss": lambda p, w, n: (w * p**2).sum(-1) + jnp.mean(n**2, -1)}, "your loss"),
    ],
)
def test_a_run_that_learns_nothing_fails(topics, tmp_path, options, remedy):
    with pytest.raises(JaxvecError, match=f"(nothing can be learned|learned nothing).*{remedy}"):
        jaxvec.train(topics, tmp_path, dim=16, progress=False, **options)
    assert len(jaxvec.train(topics, tmp_path, model="svd", dim=2)) == 60  # The workdir is free.


def test_the_command_then_fails_too(topics_file, tmp_path, capsys):
    assert run(["train", f"--corpus={topics_file}", f"--workdir={tmp_path}", "--sample=1e-7"]) == 1
    assert "Subsampling keeps 0.25% of the tokens" in capsys.readouterr().err
