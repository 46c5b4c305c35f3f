"""--textbook takes no shortcut: its batches hold the paper's pairs, paths and n-grams."""

import dataclasses
from collections import Counter

import jax.numpy as jnp
import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError, Table
from jaxvec.cli.main import run
from jaxvec.data import datasets, huffman
from jaxvec.data.text.ngrams import buckets_of

from .biased import Biased

QUICK = {"dim": 8, "sample": 0, "min_count": 1, "progress": False, "textbook": True}


def batches(trainer):
    return [batch for chunk in trainer.chunks() for batch in chunk]


def pairs_of(trainer):
    """On a line that counts up: each center's weights by offset, and each pair's negatives."""
    words, weights, negatives = np.array(trainer.data.vocabulary.words), {}, []
    for batch in batches(trainer):
        if batch.extra:  # A built-in model has drawn its own.
            ids, pairs = batch.extra.targets
            batch = batch.replace(
                contexts=ids, weights=pairs, negatives=batch.extra.for_objective[0]
            )
        real = np.ravel(batch.weights) > 0
        centers = np.repeat(np.ravel(batch.centers), batch.weights.shape[-1])
        for *ids, weight in zip(
            *(np.ravel(x)[real] for x in (centers, batch.contexts, batch.weights)), strict=True
        ):
            center, context = words[ids]
            weights.setdefault(center, {})[context - center] = float(weight)
        if batch.negatives.size == 5 * real.size:
            negatives += map(tuple, np.array(batch.negatives).reshape(-1, 5)[real])
    return weights, negatives


@pytest.mark.parametrize("options", [{}, {"model": Biased(), "tile_size": 4}], ids=["ours", "own"])
def test_windows_are_whole_and_each_pair_has_its_own_negatives(options):
    trainer = jaxvec.Trainer([range(900)], window=4, epochs=1, batch_size=52, **QUICK | options)
    weights, negatives = pairs_of(trainer)
    ramp = {offset: (5 - abs(offset)) / 4 for offset in range(-4, 5) if offset}
    assert weights == {
        at: {o: w for o, w in ramp.items() if 0 <= at + o < 900} for at in range(900)
    }
    assert len(set(negatives)) == len(negatives) == sum(map(len, weights.values()))


def test_a_model_on_pairs_gets_those_within_a_random_radius(monkeypatch):
    monkeypatch.setattr(datasets, "_PASSAGES", 1)  # Only the last batch then has padding.
    model = type("OnPairs", (Biased,), {"data": "pairs"})()
    trainer = jaxvec.Trainer([range(900)], model=model, window=4, epochs=1, batch_size=50, **QUICK)
    weights, negatives = pairs_of(trainer)
    whole = [{offset: 1 for offset in range(-r, r + 1) if offset} for r in (1, 2, 3, 4)]
    radii = Counter(whole.index(weights[center]) for center in range(4, 896))
    assert [radii[place] for place in range(4)] == pytest.approx([223] * 4, abs=15)
    assert len(set(negatives)) == len(negatives) == sum(map(len, weights.values()))
    assert len(negatives) > 0.9 * sum(batch.weights.size for batch in batches(trainer))
    assert batches(trainer)[0].weights.size < 1.15 * 50 * 5  # Whole windows would take 50 × 8.


def skewed_lines():
    """Some lines hold only the rarest and longest words, which need the most room."""
    rng = np.random.default_rng(0)
    common = [[f"w{i}" for i in rng.zipf(1.3, 30) % 300] for _ in range(150)]
    return common + [[f"rare{line}and{i}" for i in range(12)] for line in range(6)]


@pytest.mark.parametrize("parallel", ["replicas", "exact"])
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_every_path_is_whole(model, parallel):
    def nodes_scored(**options):
        """At the start every node on a path costs log 2."""
        trainer = jaxvec.Trainer(
            lines, model=model, objective="hierarchical", parallel=parallel, **QUICK | options
        )
        params = {name: jnp.asarray(x.values) for name, x in trainer.initial_params().items()}
        depths = (huffman.tree(trainer.data.vocabulary.counts).nodes >= 0).sum(1)
        for batch in batches(trainer):
            ids, weights = batch.extra.targets
            wanted = (
                weights * depths[ids]
                if model == "cbow"
                else (weights * depths[ids][:, None]).sum(-1)
            )
            yield np.allclose(trainer.model.loss(params, batch) / np.log(2), wanted, atol=1e-3)

    lines = skewed_lines()
    assert all(nodes_scored(epochs=1, batch_size=256))
    if parallel == "exact":
        assert not all(nodes_scored(epochs=1, batch_size=256, textbook=False))


def test_every_word_has_all_its_n_grams():
    def whole(**options):
        trainer = jaxvec.Trainer(
            skewed_lines(),
            model="cbow",
            subwords=True,
            epochs=1,
            parallel="exact",
            **QUICK | options,
        )
        grams = buckets_of(trainer.data.vocabulary.words, 3, 6, 2_000_000).sum(1)
        params = {name: jnp.asarray(x.values) for name, x in trainer.initial_params().items()}
        for batch in batches(trainer):
            ids, bags = batch.extra.inputs[1]
            _, sizes = trainer.model.word_sums(params, ids, bags)
            yield np.allclose(sizes[..., 0], 1 + grams[ids], atol=1e-3)

    assert all(whole(batch_size=1200)) and not all(whole(batch_size=1200, textbook=False))


@dataclasses.dataclass(frozen=True)
class Mean(jaxvec.Model):
    """CBOW, whose loss is no sum over pairs."""

    def init(self, key, vocabulary, dim):
        return {"inputs": Table(np.full((len(vocabulary.words), dim), 0.1))}

    def loss(self, params, batch):
        table, total = params["inputs"], jnp.maximum(batch.center_weights, 1e-6)[..., None]
        hidden = batch.weights / total @ table[batch.contexts]
        return jaxvec.scores(hidden, table[batch.negatives]).mean(-1) ** 2


class Sided(Biased):
    def loss(self, params, batch):
        return super().loss(params, batch.replace(weights=batch.weights * (batch.offsets > 0)))


@pytest.mark.parametrize(
    ("model", "negatives"), [(Mean(), 3), (Sided(), 5 * 3)], ids=["mean", "sided"]
)
def test_a_model_that_needs_whole_windows_gets_one_a_tile(topics, model, negatives):
    options = {"model": model, "window": 2, "negatives": 3, **QUICK}
    batch = next(jaxvec.Trainer(topics[:50], **options).chunks())[0]
    assert batch.weights.shape[-2:] == (1, 5) and batch.offsets.tolist() == [[-2, -1, 0, 1, 2]]
    assert batch.negatives.shape == (*batch.centers.shape[:-1], negatives)
    with pytest.raises(JaxvecError, match="would share their negatives"):
        jaxvec.Trainer(topics[:50], tile_size=4, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"model": Biased()},
        {"model": "cbow"},
        {"objective": "hierarchical"},
        {"model": "glove", "epochs": 20},
    ],
    ids=str,
)
def test_it_learns(topics, purity, options):
    assert purity(jaxvec.train(topics, **QUICK | {"epochs": 2} | options)) > 0.95


def test_documents_are_inferred_as_they_were_trained(topics):
    vectors = jaxvec.train(topics[:400], model="doc2vec", **QUICK)
    parts = [(0, range(5)), (0, range(5, 10)), (1, range(5))]
    first, same, other = jaxvec.encode(vectors, [[f"t{t}w{w}" for w in ws] * 3 for t, ws in parts])
    assert np.linalg.norm(first - same) < 0.5 * np.linalg.norm(first - other)


def test_the_svd_converges_fully():
    lines = np.random.default_rng(0).zipf(1.2, (300, 40)) % 400
    matrix = jaxvec.train(lines, model="ppmi", min_count=1, progress=False).matrix.toarray()
    found = jaxvec.train(lines, model="svd", eigenvalue_exponent=1, **QUICK).matrix
    left, values, _ = np.linalg.svd(matrix.astype(np.float64))
    np.testing.assert_allclose(abs(found), abs(left * values)[:, :8], atol=2e-3)


def test_it_is_recorded_and_refuses_the_flags_of_shortcuts(topics_file, tmp_path, capsys):
    flags = [
        "train",
        f"--corpus={topics_file}",
        "--dim=8",
        "--epochs=1",
        "--sample=0",
        "--textbook",
    ]
    for flag in "--shared_negatives=8", "--sharing_tiles=2", "--nohalo":
        assert run([*flags, f"--workdir={tmp_path}/a", flag]) == 1
        assert "does not apply with --textbook" in capsys.readouterr().err
    assert run([*flags, f"--workdir={tmp_path}/a"]) == 0
    assert run(["train", f"--flagfile={tmp_path}/a/repeat.flags", f"--workdir={tmp_path}/b"]) == 0
    np.testing.assert_array_equal(*(jaxvec.load(tmp_path / name).matrix for name in "ab"))
    assert run([*flags[:-1], f"--workdir={tmp_path}/a"]) == 1
    assert "--textbook was True and is now False" in capsys.readouterr().err
