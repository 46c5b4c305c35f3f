import subprocess
import sys
from pathlib import Path

import pytest

EXPERIMENTS = Path(__file__).parents[1] / "experiments" / "benchmarks"


def output(script, *flags):
    command = [sys.executable, EXPERIMENTS / script, *flags]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_the_benchmark_scores_both_tools(topics_file, tmp_path):
    pytest.importorskip("gensim")
    (tmp_path / "pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 9\nt3w1 t4w2 1\n")
    flags = f"--corpus={topics_file}", f"--similarity={tmp_path}/pairs", "--seeds=1", "--sample=0"
    table = output("word2vec.py", *flags, "--cases=skipgram:negative")
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [(row[1], float(row[-1]) > 0.8) for row in rows] == [("gensim", True), ("jaxvec", True)]


def test_the_softmax_rate_is_reported():
    assert output("softmax_rate.py", "--words=500", "--dim=8").count("GFLOP/s") == 3


def test_the_count_models_are_compared(topics_file, tmp_path):
    (tmp_path / "pairs").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 9\nt3w1 t4w2 1\n")
    flags = f"--corpus={topics_file}", f"--similarity={tmp_path}/pairs", "--models=ppmi"
    assert float(output("compare_models.py", *flags).split("|")[-2]) > 0.8
    rows = output("svd_accuracy.py", flags[0], "--dim=6").splitlines()
    assert float(next(row for row in rows if "jaxvec" in row).split("|")[-2]) < 1e-5


def test_the_vector_benchmark_times_every_job(tmp_path):
    (tmp_path / "set").write_text(": one\na b c d\n")
    flags = f"--analogy={tmp_path}/set", "--words=50", "--dim=8"
    assert output("vectors.py", *flags).count("×") == 7
