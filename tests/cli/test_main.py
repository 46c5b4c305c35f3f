import json
import subprocess
import sys

import numpy as np
import pytest

import jaxvec
from jaxvec.cli.main import run
from jaxvec.cli.parsing import parse
from jaxvec.config.tools import LoadOptions, QueryOptions


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


@pytest.fixture(scope="module")
def trained(topics_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "flags").write_text("# A comment\n--dim=16\n--sample=0\n")
    flags = f"--corpus={topics_file}", f"--workdir={folder}/a", f"--flagfile={folder}/flags"
    return str(folder / "a"), python("-m", "jaxvec", "train", *flags)


def test_the_command_and_python_agree(trained, topics_file):
    folder, process = trained
    assert "Read 18,000 tokens of 60 words" in process.stderr and "words/s" in process.stderr
    assert process.stdout == f"60 vectors of dimension 16 are in {folder}\n"
    vectors = jaxvec.train(topics_file, dim=16, sample=0, progress=False)
    np.testing.assert_array_equal(jaxvec.load(folder).matrix, vectors.matrix)


def test_queries(trained, capsys):
    assert run(["neighbors", trained[0], "T1W1", "t2w2", "--top=3"]) == 0
    words = [line.split()[-1][:2] for line in capsys.readouterr().out.splitlines()]
    assert words == ["T1", "t1", "t1", "t1", "t2", "t2", "t2", "t2"]
    assert run(["analogy", trained[0], "t1w1", "t1w2", "t4w1", "--top", "1"]) == 0
    assert capsys.readouterr().out.split()[1].startswith("t4")


def test_export_and_evaluate(trained, tmp_path, capsys):
    (tmp_path / "pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 9\nx y 5\n")
    assert run(["export", trained[0], f"{tmp_path}/v.bin", "--format=word2vec_binary"]) == 0
    assert run(["evaluate", f"{tmp_path}/v.bin", f"--similarity={tmp_path}/pairs", "--json"]) == 0
    row = json.loads(capsys.readouterr().out.splitlines()[1])
    assert (row["dataset"], row["metric"], row["covered"], row["total"]) == (
        "pairs",
        "pearson",
        3,
        4,
    )
    assert row["low"] <= row["value"] <= row["high"] and row["value"] > 0.9


def test_count_and_train_from_the_files(topics_file, tmp_path, capsys):
    counting = ["count", f"--corpus={topics_file}", f"--output={tmp_path}", "--window=2"]
    assert run(counting) == 0 and run(counting) == 1 and run([*counting, "--dim=5"]) == 1
    training = ["train", f"--cooccurrence={tmp_path}/cooccurrence.bin", "--model=ppmi"]
    assert run([*training, f"--workdir={tmp_path}/a"]) == 0
    expected = jaxvec.train(topics_file, model="ppmi", window=2, window_weights="harmonic")
    assert (jaxvec.load(tmp_path / "a").matrix != expected.matrix).nnz == 0
    assert run([*training, f"--workdir={tmp_path}/b", f"--corpus={topics_file}"]) == 1
    assert "not both" in capsys.readouterr().err


def test_queries_and_help_import_no_jax(trained):
    code = "import sys, jaxvec.cli.main as m; m.run(sys.argv[1:]); print('jax' in sys.modules)"
    assert python("-c", code, "neighbors", trained[0], "t1w1").stdout.endswith("False\n")
    assert python("-c", code, "--help").stdout.endswith("False\n")
    assert "--min_count" in python("-m", "jaxvec", "train", "--help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "no command 'trian'"),
        ("train --workdir=w", "--corpus is required"),
        ("train --corpus=a b --workdir=w", "Unexpected argument 'b'"),
        ("train --corpus=missing --workdir=w", "No file found at 'missing'"),
        ("train --dim=ten", "--dim=ten"),
        ("train --epoch=3", "Did you mean --epochs?"),
        ("train --flagfile=missing", "missing"),
        ("train --corpus=a --workdir=w --objective=softmax --negatives=5", "does not apply"),
        ("neighbors RUN", "argument is missing"),
        ("neighbors RUN zebra", "'zebra' is not among"),
        ("neighbors . king", "no finished run"),
        ("neighbors missing king", "Cannot read missing"),
        ("evaluate RUN", "--similarity"),
        ("export RUN no/such/folder", "Cannot write"),
    ],
)
def test_a_mistake_gets_one_message(trained, tmp_path, monkeypatch, capsys, line, message):
    monkeypatch.chdir(tmp_path)
    assert run([trained[0] if word == "RUN" else word for word in line.split()]) == 1
    out, error = capsys.readouterr()
    assert not out and message in error and error.count("\n") == 1


def test_sums_similarity_the_odd_one_and_a_comparison(trained, tmp_path, capsys):
    def said(*line):
        assert run([line[0], trained[0], *line[1:]]) == 0
        return capsys.readouterr().out

    heading, answer = said(
        "neighbors", "t1w1", "--plus=t2w1", "--minus=t1w2", "--top=1"
    ).splitlines()
    assert heading == "t1w1 + t2w1 - t1w2" and answer.split()[1].startswith("t2")
    assert float(said("similarity", "t1w1", "t1w2", "--table=sum")) > 0.9
    assert said("odd", "t1w1", "t3w1", "t1w2") == "t3w1\n"
    (tmp_path / "set").write_text("t1w1 t1w2 t3w1 t3w2\n")
    said("export", f"{tmp_path}/v.npz")
    last = said("evaluate", f"{tmp_path}/v.npz", f"--analogy={tmp_path}/set").splitlines()[-1]
    assert "+0.000" in last and "p = 1 (mcnemar" in last


def test_a_flag_file_as_people_save_it(tmp_path):
    (path := tmp_path / "flags").write_bytes(
        b"\xef\xbb\xbf# Mine\r\n--top 3\r\n\r\n --limit = 7 \r\n"
    )
    groups = [QueryOptions, LoadOptions]
    assert parse([f"--flagfile={path}", "# x"], "", groups, 1, 1) == (
        ["# x"],
        {"top": 3, "limit": 7},
    )
