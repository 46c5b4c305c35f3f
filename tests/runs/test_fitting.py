"""Stopping, resuming, starting from earlier vectors, and what is reported on the way."""

import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

import jaxvec
from jaxvec.errors import JaxvecError
from jaxvec.runs import workdir
from jaxvec.training import checkpoints, replicas
from jaxvec.vectors import stored

QUICK = {"dim": 16, "sample": 0, "progress": False}
RELEASED = Path(__file__).parents[1] / "released"


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize(
    "options",
    [
        {"devices": 2, "optimizer": "adam", "parallel": "replicas"},
        {"devices": 3, "parallel": "exact", "optimizer": "adagrad", "round_size": 4096},
        {"devices": 2, "model": "glove", "epochs": 100},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_a_resumed_run_is_the_unbroken_one(topics, tmp_path, stop, options, monkeypatch):
    monkeypatch.setattr(replicas, "SLAB", 16)  # So that most rounds merge only some rows.
    whole = jaxvec.train(topics, tmp_path / "whole", checkpoint_seconds=0, **QUICK, **options)
    stop(0.5, topics, tmp_path / "cut", number=signal.SIGINT, **QUICK, **options)
    stop(2.5, topics, tmp_path / "cut", **QUICK, **options)
    with (tmp_path / "cut" / "metrics.jsonl").open("a") as log:
        log.write('{"words": 999999999}\n{"wor')
    resumed = jaxvec.train(topics, tmp_path / "cut", **QUICK, **options)
    assert resumed.matrix.tobytes() == whole.matrix.tobytes()
    cut, unbroken = (
        [row["loss"] for row in rows(tmp_path / n / "metrics.jsonl")] for n in ("cut", "whole")
    )
    assert cut == unbroken


def test_a_run_resumes_on_other_devices(topics, tmp_path, stop, purity):
    exact = {"parallel": "exact", **QUICK}
    stop(1, topics, tmp_path / "a", devices=3, **exact)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    resumed = jaxvec.train(topics, tmp_path / "a", devices=1, **exact)
    np.testing.assert_allclose(resumed.matrix, jaxvec.train(topics, **exact).matrix, atol=1e-4)
    assert purity(jaxvec.train(topics, tmp_path / "b", devices=2, **QUICK)) > 0.99
    record = stored.read_record(tmp_path / "b")
    used = [
        (each["devices"], each["parallel"])
        for each in (*record["earlier_runtimes"], record["runtime"])
    ]
    assert used == [(3, "exact"), (2, "replicas")]


def test_a_change_is_refused_by_name(topics, tmp_path, stop):
    options = {"learning_rate": 0.04, **QUICK}
    stop(1, topics, tmp_path, **options)
    for change, message in [
        ({"epochs": 6}, "--epochs was 5 and is now 6"),
        ({"learning_rate": None}, "--learning_rate was 0.04 and is now unset"),
        ({"batch_size": 64}, "--batch_size was 32 and is now 64"),
        ({"model": "cbow"}, "--model was skipgram and is now cbow. "),
    ]:
        with pytest.raises(JaxvecError, match=message):
            jaxvec.train(topics, tmp_path, **options | change)
    with pytest.raises(JaxvecError, match="corpus was different"):
        jaxvec.train(topics[1:], tmp_path, **options)
    with pytest.raises(JaxvecError, match="typo"):
        jaxvec.train(topics, tmp_path, similarity="typo", score_every=99, **options)
    assert rows(tmp_path / "metrics.jsonl")[-1]["epoch"] < 3
    assert not (tmp_path / "unfinished").exists()


def test_a_users_loss_resumes_only_if_it_computes_the_same(topics, tmp_path, stop):
    def loss_with(negatives):
        return lambda *scores: jaxvec.losses.negative_sampling(*scores, negatives=negatives)

    stop(1, topics, tmp_path, loss=loss_with(5), **QUICK)
    with pytest.raises(JaxvecError, match="computed something else"):
        jaxvec.train(topics, tmp_path, loss=loss_with(6), **QUICK)
    resumed = jaxvec.train(topics, tmp_path, loss=loss_with(5), **QUICK)
    np.testing.assert_array_equal(resumed.matrix, jaxvec.train(topics, **QUICK).matrix)


def flip_bits(paths):
    largest = max(paths, key=lambda path: path.stat().st_size)
    data = np.fromfile(largest, np.uint8)
    data[len(data) // 2] ^= 1
    data.tofile(largest)


def test_a_damaged_checkpoint_falls_back(topics, tmp_path, stop, capsys):
    options = QUICK | {"dim": 64, "progress": True}
    whole = jaxvec.train(topics, **options)
    stop(1, topics, tmp_path / "run", **options)
    stop(3, topics, tmp_path / "run", **options)
    damages = [
        flip_bits,
        lambda paths: [path.write_bytes(b"{") for path in paths],
        lambda paths: list(map(os.unlink, paths)),
    ]
    for number, damage in enumerate(damages):
        folder = shutil.copytree(tmp_path / "run", tmp_path / str(number))
        newest, _ = workdir.checkpoints_in(folder / "checkpoints")
        damage([path for path in newest.rglob("*") if path.is_file()])
        capsys.readouterr()
        np.testing.assert_array_equal(jaxvec.train(topics, folder, **options).matrix, whole.matrix)
        said = capsys.readouterr().err
        assert f"{newest} is damaged" in said and "Resuming at epoch 1." in said


def test_a_run_killed_after_its_last_checkpoint_only_writes_its_vectors(
    topics, tmp_path, monkeypatch
):
    expected = jaxvec.train(topics, tmp_path, **QUICK).matrix
    (tmp_path / "vectors.npy").unlink()
    monkeypatch.delattr(checkpoints, "save")
    np.testing.assert_array_equal(jaxvec.train(topics, tmp_path, **QUICK).matrix, expected)


def test_a_version_1_workdir_opens_and_is_still_that_run(tmp_path):
    folder, corpus = shutil.copytree(RELEASED / "v1", tmp_path / "v1"), RELEASED / "corpus.txt"
    saved = np.load(folder / "vectors.npy")
    np.testing.assert_array_equal(jaxvec.load(folder)["The"], saved[0])
    np.testing.assert_array_equal(jaxvec.train(corpus, folder, dim=4, epochs=1).matrix, saved)
    with pytest.raises(JaxvecError, match="--epochs was 1"):
        jaxvec.train(corpus, folder, dim=4)
    assert jaxvec.train(corpus, init_from=folder).matrix.shape == saved.shape


@pytest.mark.parametrize(
    "options", [{}, {"objective": "hierarchical"}, {"model": "glove", "epochs": 50}], ids=str
)
def test_init_from_grows_the_vocabulary(topics, tmp_path, options):
    old = jaxvec.train(
        [line for line in topics if line[0] < "t3"], tmp_path / "old", **QUICK, **options
    )
    jaxvec.export(old, tmp_path / "old.txt")
    corpus = [["t1w1", "t2w2"], *(line for line in topics if line[0] >= "t2")]
    shared = {"sample": 0, "progress": False, **options}
    for source in "old", "old.txt":
        still = jaxvec.train(corpus, init_from=tmp_path / source, learning_rate=1e-9, **shared)
        np.testing.assert_allclose([still[word] for word in old], old.matrix, atol=1e-4)
    grown = jaxvec.train(corpus, tmp_path / "new", init_from=tmp_path / "old", **shared)
    assert len(grown) == 60 == len(np.load(tmp_path / "new" / "counts.npy"))
    assert (grown["t0w0"] == old["t0w0"]).all() and (grown["t1w1"] != old["t1w1"]).any()
    assert grown.most_similar("t5w5")[0][0].startswith("t5")
    with pytest.raises(JaxvecError, match="dimension 16"):
        jaxvec.train(corpus, init_from=tmp_path / "old", dim=8)
    with pytest.raises(JaxvecError, match="No word of the corpus"):
        jaxvec.train([["T0W0", "T0W1"]] * 9, init_from=tmp_path / "old")


@pytest.mark.parametrize(
    "options", [{"devices": 2}, {"model": "glove", "epochs": 40, "score_every": 8}], ids=str
)
def test_scores_during_training_change_nothing(topics, topics_file, tmp_path, options):
    (tmp_path / "pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 9\nt3w1 t4w2 1\n")
    (tmp_path / "held").write_text("".join(" ".join(line) + " novel\n" for line in topics[:300]))
    watched = {"held_out": tmp_path / "held", "similarity": tmp_path / "pairs"}
    vectors = jaxvec.train(topics_file, tmp_path, **watched, **QUICK, **options)
    np.testing.assert_array_equal(
        vectors.matrix, jaxvec.train(topics_file, **QUICK, **options).matrix
    )
    scores, metrics = rows(tmp_path / "scores.jsonl"), rows(tmp_path / "metrics.jsonl")
    assert len(scores) == 6 and scores[-1]["held_out_loss"] < scores[0]["held_out_loss"] / 2 + 0.2
    assert scores[0]["held_out_loss"] == pytest.approx(metrics[0]["loss"], rel=0.2)
    assert (
        scores[-1]["pairs/spearman"]
        == jaxvec.evaluate(vectors, similarity=tmp_path / "pairs")[0].value
    )


def test_tensorboard_shows_each_point_once(topics, tmp_path, stop):
    pytest.importorskip("tensorboardX")
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    stop(2, topics, tmp_path, tensorboard=True, **QUICK)
    jaxvec.train(topics, tmp_path, tensorboard=True, **QUICK)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("loss")
    expected = [(row["words"], row["loss"]) for row in rows(tmp_path / "metrics.jsonl")]
    np.testing.assert_allclose([(event.step, event.value) for event in events], expected, rtol=1e-6)
