"""A full disk loses nothing. The system's limit on a file's size stands in for one."""

import signal
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest

import jaxvec
from jaxvec.cli.main import run

resource = pytest.importorskip("resource")


@contextmanager
def full(room):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.getsignal(signal.SIGXFSZ)
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("name", ["out.txt", "out.npz", "out.bin.gz"])
def test_an_output_that_does_not_fit_leaves_the_old_one(tmp_path, name):
    vectors = jaxvec.Vectors(list("abcd"), np.random.default_rng(0).random((4, 2000), np.float32))
    (tmp_path / name).write_text("old")
    with full(1000), pytest.raises(jaxvec.JaxvecError, match="Cannot write"):
        jaxvec.export(vectors, tmp_path / name, overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("room", [1000, 100_000])  # For the encoded corpus, or for the vectors.
def test_a_run_that_does_not_fit_says_so_and_runs_again(
    topics_file, tmp_path, capsys, caplog, room
):
    line = ["train", f"--corpus={topics_file}", f"--workdir={tmp_path}", "--dim=1000", "--epochs=1"]
    with full(room):
        status = run([*line, "--noprogress"])
    assert status == 1 and "too large" in capsys.readouterr().err
    assert "Traceback" not in caplog.text
    with pytest.raises(jaxvec.JaxvecError, match="no finished run"):
        jaxvec.load(tmp_path)
    assert run(line) == 0 and jaxvec.load(tmp_path).matrix.shape == (60, 1000)


@pytest.mark.parametrize("options", [{}, {"phrases": 1}, {"context": "pairs"}], ids=str)
def test_a_full_temporary_folder_is_named(topics, options):
    lines = [line[:2] for line in topics] if "context" in options else topics
    with full(1000), pytest.raises(jaxvec.JaxvecError, match=f"{tempfile.gettempdir()}: .*TMPDIR"):
        jaxvec.train(lines, model="ppmi", **options)
