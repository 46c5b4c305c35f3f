"""What jaxvec stores is checked, is never read as a corpus, and is spoilt by no other output."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import orbax.checkpoint as ocp
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec.cli.main import run

RELEASED = Path(__file__).with_name("released")
SVD = {"model": "svd", "dim": 4, "progress": False}
UNFINISHED = {"dim": 4, "sample": 0, "epochs": 20, "optimizer": "adam", "progress": False}
with_pipes = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="There are no named pipes.")


def flip(path):
    data = bytearray(path.read_bytes())
    data[len(data) * 7 // 8] ^= 1
    path.write_bytes(data)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("corpus", ["data", "data/**/*", "data/**"])
def test_nothing_that_jaxvec_writes_is_read_as_text(topics_file, tmp_path, monkeypatch, corpus):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JAXVEC_CACHE", "data/cache")
    Path("data/mine").mkdir(parents=True)
    shutil.copy(topics_file, "data/text.txt")
    Path("data/mine/config.json").write_text("my own words")  # These are a user's files.
    Path("data/mine/words.json").write_text("and more 1.5 2.5")
    options = SVD | {"min_count": 1}
    vectors = jaxvec.train(corpus, "data/run", **options)
    assert {"own", "more"} < set(vectors.words) and len(vectors) == 68

    jaxvec.train(corpus, "data", **options)
    report = jaxvec.sweep(corpus, "data/sweep", workers=1, **options)
    jaxvec.cooccurrence(corpus).save("data/counts")
    for name in "v.txt", "v.bin", "v.npz", "v.txt.gz":
        jaxvec.export(vectors, f"data/{name}")
    for format in "glove", "projector":
        jaxvec.export(vectors, f"data/{format}", format=format)
    for format in "terminal", "markdown", "latex", "csv", "json":
        Path(f"data/report.{format}").write_text(report.text(format) + "\n")
    for suffix in ("html", "svg", "png", "pdf") if corpus == "data" else ():
        jaxvec.plot(vectors, f"data/map.{suffix}", top=3)
    for name in "rows.npy", "rows.csv":
        assert run(["encode", "data/run", "data/text.txt", f"data/{name}"]) == 0
    assert jaxvec.train(corpus, "data/run", **options).words == vectors.words


def test_a_changed_byte_in_the_cache_is_counted_again(topics, cache):
    expected = jaxvec.cooccurrence(topics).matrix.toarray()
    for path in sorted(path for path in cache.glob("*/*/*")):
        flip(path)
        assert (jaxvec.cooccurrence(topics).matrix.toarray() == expected).all(), path.name


@pytest.fixture(scope="module")
def runs(topics_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    jaxvec.train(topics_file, folder / "tfidf", model="tfidf", phrases=1, phrase_threshold=3)
    jaxvec.train(topics_file, folder / "subwords", subwords=True, dim=8, epochs=1, sample=0)
    return folder


def used(folder):
    vectors = jaxvec.load(folder)
    for encoder in None, "tfidf_mean":
        jaxvec.encode(vectors, ["t1w1 t1wx cats"], encoder=encoder)


@pytest.mark.parametrize("damage", [Path.unlink, flip, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize(
    "name",
    [
        *(f"tfidf/{name}" for name in ("phrases.json", "idf.npy", "words.json", "checksums.json")),
        *(f"subwords/{name}.npy" for name in ("subwords", "buckets", "counts", "vectors")),
        "subwords/config.json",
    ],
)
def test_a_run_with_a_missing_or_changed_file_says_so(runs, tmp_path, name, damage):
    folder = shutil.copytree((runs / name).parent, tmp_path / "run")
    used(folder)
    damage(folder / Path(name).name)
    with pytest.raises(JaxvecError, match="damaged|no finished run"):
        used(folder)


@pytest.mark.parametrize(
    "name", ["v4-tfidf/phrases.json", "v4-tfidf/idf.npy", "v3-subwords/subwords.npy"]
)
def test_so_does_a_run_from_before_the_checksums(tmp_path, name):
    folder = shutil.copytree((RELEASED / name).parent, tmp_path / "run")
    used(folder)
    (folder / Path(name).name).unlink()
    with pytest.raises(JaxvecError, match=f"{Path(name).name} is missing"):
        used(folder)


def test_a_sweep_names_a_damaged_trial_or_entry(topics, tmp_path):
    jaxvec.sweep(topics, tmp_path, **SVD)
    next(tmp_path.glob("trials/*/metrics.jsonl")).unlink()
    with pytest.raises(JaxvecError, match="trials.svd-.* is damaged .metrics.jsonl is missing"):
        jaxvec.report(tmp_path)
    next(tmp_path.glob("entries/*")).write_text('{"format_version": 2}')
    with pytest.raises(JaxvecError, match="json is damaged"):
        jaxvec.report(tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "export run run/vectors.npz",
        "export run run/words.json --overwrite",
        "export run link --overwrite",
        "encode run text run/idf.npy",
        "report sweep --output=sweep/entries/table.json",
        "report sweep --output=f.pdf --plot=./f.pdf",
        "train --corpus=text --model=ppmi --workdir=sweep",
        "train --corpus=text --model=ppmi --workdir=sweep/entries",
        "train --corpus=text --model=ppmi --workdir=run/checkpoints/7",
        "sweep --corpus=text --model=ppmi --workdir=run/checkpoints",
    ],
)
def test_no_output_spoils_a_run_or_a_sweep(tmp_path, monkeypatch, capsys, line):
    monkeypatch.chdir(tmp_path)
    for name, source in ("run", "v4-doc2vec"), ("sweep", "sweep-2"):
        shutil.copytree(RELEASED / source, name)
    shutil.copy(RELEASED / "corpus.txt", "text")
    Path("link").symlink_to("run/vectors.npy")
    before = contents(tmp_path)
    assert run(line.split()) == 1 and contents(tmp_path) == before
    assert re.search("Choose another|different files", capsys.readouterr().err)
    assert run(["export", "run", "run/vectors.txt"]) == 0


@with_pipes
def test_an_export_replaces_no_pipe_and_no_link(tmp_path):
    vectors = jaxvec.load(RELEASED / "v1")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(JaxvecError, match="a pipe"):
        jaxvec.export(vectors, tmp_path / "pipe", overwrite=True)
    (tmp_path / "file").write_text("old")
    (tmp_path / "link").symlink_to("file")
    jaxvec.export(vectors, tmp_path / "link", overwrite=True)
    assert (tmp_path / "pipe").is_fifo() and jaxvec.load(tmp_path / "file").words == vectors.words


@pytest.mark.parametrize("error", [TypeError("a new interface"), OSError("a passing fault")])
def test_only_damage_sets_a_checkpoint_aside(tmp_path, monkeypatch, error):
    def failing(*_, **__):
        raise error

    old = {"model": "doc2vec", "doc2vec_mode": "dm", "phrases": 1, "phrase_threshold": 3}
    jaxvec.train(corpus := RELEASED / "corpus.txt", tmp_path / "new", **UNFINISHED)
    shutil.copytree(RELEASED / "v4-doc2vec", tmp_path / "old")
    monkeypatch.setattr(ocp.Checkpointer, "restore", failing)
    for name, options in ("new", UNFINISHED), ("old", old | {"dim": 4, "sample": 0}):
        (tmp_path / name / "vectors.npy").unlink()  # As if it was killed before it wrote them.
        before = contents(tmp_path / name / "checkpoints")
        with pytest.raises(JaxvecError, match=f"no damage shows.*{error}"):
            jaxvec.train(corpus, tmp_path / name, **options)
        assert contents(tmp_path / name / "checkpoints") == before


def test_no_failure_of_the_last_checkpoint_loses_the_vectors(tmp_path, monkeypatch):
    monkeypatch.delattr(ocp, "CheckpointManagerOptions")
    with pytest.raises(JaxvecError, match="vectors are saved, but not their checkpoint"):
        jaxvec.train(RELEASED / "corpus.txt", tmp_path, **UNFINISHED)
    assert len(jaxvec.load(tmp_path)) == 6


@with_pipes
def test_a_sweep_reads_a_pipe_once(topics_file, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[topics_file.read_bytes()], daemon=True).start()
    report = jaxvec.sweep(pipe, tmp_path / "a", {"max_vocab": [10, 20]}, workers=1, **SVD)
    assert [row["resolved"]["words"] for row in report.records()] == [10, 20]
    with pytest.raises(JaxvecError, match="--held_out=.* is a pipe"):
        jaxvec.sweep(topics_file, tmp_path / "b", held_out=pipe)
    with pytest.raises(JaxvecError, match="--cooccurrence=.* is a pipe"):
        jaxvec.read_cooccurrence(pipe)


def test_a_sweep_records_scores_while_it_trains(tmp_path):
    options = UNFINISHED | {"similarity": RELEASED / "pairs.txt", "score_every": 10}
    (row,) = jaxvec.sweep(RELEASED / "corpus.txt", tmp_path, **options).records()
    lines = (tmp_path / "trials" / row["trials"][0] / "scores.jsonl").read_text().splitlines()
    assert [json.loads(line)["epoch"] for line in lines] == [0, 10, 20]
    assert json.loads(lines[-1])["pairs.txt/spearman"] == pytest.approx(row["value"])


def test_a_sweep_never_averages_runs_whose_automatic_settings_differ(tmp_path):
    folder = shutil.copytree(RELEASED / "sweep-2", tmp_path / "sweep")
    options = {"dim": 2, "sample": 0, "similarity": RELEASED / "pairs.txt", "workers": 1}
    report = jaxvec.sweep(RELEASED / "corpus.txt", folder, seeds=2, **options)
    rates = {
        trial: json.loads((folder / "trials" / trial / "config.json").read_text())["options"].get(
            "learning_rate"
        )
        for row in report.records()
        for trial in row["trials"]
    }
    assert len(set(rates.values())) == 3  # The SVD has none.
    assert all(len({rates[trial] for trial in row["trials"]}) == 1 for row in report.records())


EXPORTING = """
import sys, numpy as np, jaxvec
vectors = jaxvec.Vectors(range(200_000), np.random.default_rng(0).random((200_000, 50)))
jaxvec.export(vectors, sys.argv[1], format="projector")
"""


@with_pipes
def test_sigterm_in_an_export_leaves_nothing(tmp_path):
    with subprocess.Popen([sys.executable, "-c", EXPORTING, tmp_path]) as process:
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert process.poll() is None
        process.terminate()
    assert process.returncode == -signal.SIGTERM and not contents(tmp_path)
