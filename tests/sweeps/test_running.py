import json
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import jaxvec
from jaxvec.cli.main import run
from jaxvec.sweeps import workers

LOSS = """
import jax.numpy as jnp

def hinge(positive, weights, negative, *, margin=1):
    gaps = margin - positive[..., None] + negative[..., None, :]
    return (weights * jnp.maximum(gaps, 0).mean(-1)).sum(-1)
"""
SVD = {"model": "svd", "workers": 1, "progress": False}


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("trials/*/vectors.np?")}


def test_a_widened_sweep_runs_only_what_is_new(topics, tmp_path, sets):
    jaxvec.sweep(iter(topics), tmp_path, {"dim": [2]}, seeds=3, **SVD)
    before = finished(tmp_path)
    vary = {"dim": [2, 6], "table": ["word", "sum"], "min_count": [5, 6]}
    report = jaxvec.sweep(iter(topics), tmp_path, vary, **sets, **SVD)
    assert len(before) == 1 and len(after := finished(tmp_path)) == 4
    assert before.items() <= after.items()
    for record in (each for each in report.records() if each["seeds"]):
        vectors = jaxvec.load(tmp_path / "trials" / record["trials"][0], table=record["table"])
        lone = {score.metric: score.value for score in jaxvec.evaluate(vectors, **sets)}
        assert record["value"] == pytest.approx(lone[record["metric"]])


def test_shards_share_the_trials_and_a_failure_stops_none(topics, tmp_path):
    vary = {"dim": [2, 99, 3, 4]}
    first = jaxvec.sweep(topics, tmp_path, vary, shard="1/2", **SVD)
    assert (len(finished(tmp_path)), first.unfinished) == (1, 2)
    report = jaxvec.sweep(topics, tmp_path, vary, shard="0/2", **SVD)
    assert [len(row.runs) for row in report.rows] == [1, 0, 1, 1] and not report.unfinished
    assert "--dim=99 is above" in report.text()
    with pytest.raises(jaxvec.JaxvecError, match="Every trial failed"):
        jaxvec.sweep(topics, tmp_path, dim=99, **SVD)


def test_a_changed_corpus_never_mixes_with_the_old_one(topics, tmp_path):
    jaxvec.sweep(topics, tmp_path, dim=2, **SVD)
    report = jaxvec.sweep(topics[1:], tmp_path, dim=2, **SVD)
    assert len(report.rows) == 2 and "corpus_sha256" in report.flags
    assert "corpus_sha256 tells apart versions" in report.text()


def test_a_killed_sweep_of_a_users_loss_resumes(topics_file, tmp_path, sets, capsys):
    (tmp_path / "mine.py").write_text(LOSS)
    line = [f"--corpus={topics_file}", f"--loss={tmp_path}/mine.py:hinge", "--dim=16", "--sample=0"]
    line += ["--vary=margin=0.5", "--seeds=4", f"--similarity={sets['similarity']}", "--json"]
    line = ["sweep", f"--workdir={tmp_path}", *line]
    command = [sys.executable, "-m", "jaxvec", *line, "--workers=2"]
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while not finished(tmp_path):
            assert process.poll() is None
            time.sleep(0.01)
        children = process.children()
        process.kill()
    while any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in children):
        time.sleep(0.05)
    before = finished(tmp_path)
    assert run([*line, "--workers=1"]) == 0
    assert len(before) < 4 and before.items() <= finished(tmp_path).items()
    row = json.loads(capsys.readouterr().out)
    assert (row["margin"], row["seeds"]) == (0.5, 4) and row["low"] > 0.5

    trial = next(iter(before)).parent
    assert run(["train", f"--flagfile={trial}/repeat.flags", f"--workdir={tmp_path}/lone"]) == 0
    np.testing.assert_array_equal(jaxvec.load(tmp_path / "lone").matrix, jaxvec.load(trial).matrix)


@pytest.mark.parametrize(
    ("source", "flag", "message"),
    [
        (LOSS, "--margn=2", "Did you mean --margin"),
        (LOSS.replace("hinge", "other"), "--dim=4", "no such function"),
        (LOSS.replace("margin", "window"), "--dim=4", "Rename"),
        (LOSS.replace("jnp.maximum", "jnp.maximal"), "--dim=4", "line 6: AttributeError"),
        (LOSS.replace("):", ")"), "--dim=4", "line 4: SyntaxError"),
    ],
)
def test_a_mistake_in_a_users_file_gets_one_message(
    topics_file, tmp_path, capsys, source, flag, message
):
    (tmp_path / "mine.py").write_text(source)
    line = [
        f"--corpus={topics_file}",
        f"--workdir={tmp_path}/a",
        f"--loss={tmp_path}/mine.py:hinge",
    ]
    assert run(["train", *line, flag]) == 1
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1


def test_a_loss_that_is_edited_during_a_sweep_fails_its_trials(topics, tmp_path, monkeypatch):
    (path := tmp_path / "mine.py").write_text(LOSS)

    def edit_first(*arguments, perform_all=workers.perform_all):
        path.write_text(LOSS.replace("mean", "sum"))
        perform_all(*arguments)

    monkeypatch.setattr(workers, "perform_all", edit_first)
    with pytest.raises(jaxvec.JaxvecError, match="has changed since the sweep began"):
        jaxvec.sweep(topics, tmp_path, loss=f"{path}:hinge", progress=False)
