"""Two real processes on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

import jaxvec
from jaxvec.runs import workdir
from jaxvec.vectors import stored

# On Linux, one that the host's name does not stand for.
ADDRESS = "127.0.0.7" if sys.platform == "linux" else "127.0.0.1"
OPTIONS = {
    "dim": 10,
    "sample": 0,
    "parallel": "exact",
    "batch_size": 1024,
    "epochs": 20,
    "learning_rate": 0.005,
}


@pytest.fixture
def start(topics_file, tmp_path):
    started = []

    def processes(*own_flags):
        with socket.create_server((ADDRESS, 0)) as free:
            joining = f"--coordinator={ADDRESS}:{free.getsockname()[1]}", "--processes=2"
        flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
        command = [sys.executable, "-m", "jaxvec", "train", *flags, "--checkpoint_seconds=0"]
        command += [f"--corpus={topics_file}", f"--workdir={tmp_path}"]
        # gRPC would send even loopback traffic to a proxy.
        environment = {k: v for k, v in os.environ.items() if "proxy" not in k.lower()}
        streams = {
            "stderr": subprocess.PIPE,
            "text": True,
            "env": environment | {"JAX_PLATFORMS": "cpu"},
        }
        commands = [
            [*command, *joining, f"--process_id={n}", *own] for n, own in enumerate(own_flags)
        ]
        started.extend(new := [psutil.Popen(each, **streams) for each in commands or [command]])
        return new

    yield processes
    for process in started:
        if process.poll() is None:
            process.kill()


def next_checkpoint(folder, process):
    before = workdir.checkpoints_in(folder / "checkpoints")[:1]
    while workdir.checkpoints_in(folder / "checkpoints")[:1] == before:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def ended(process):
    said = process.communicate(timeout=100)[1]
    assert "Traceback" not in said, said
    return process.returncode, said


def test_they_die_stop_resume_and_agree_with_one_device(start, topics_file, tmp_path):
    first, second = start([], [])
    next_checkpoint(tmp_path, first)
    listening = [
        c for each in (first, second) for c in each.net_connections() if c.status == "LISTEN"
    ]
    assert len(listening) > 2 and all(c.laddr.ip.endswith(ADDRESS) for c in listening)
    second.kill()
    status, said = ended(first)
    assert status == 1 and "Lost contact with another process" in said

    first, second = start(["--devices=4"], ["--devices=4"])
    next_checkpoint(tmp_path, first)
    second.send_signal(signal.SIGTERM)
    for status, said in map(ended, (first, second)):
        assert status == 143 and "Stopped and saved" in said

    (status, said), (other, _) = map(ended, start([], []))
    assert status == other == 0 and "Resuming" in said
    assert stored.read_record(tmp_path)["runtime"]["processes"] == 2
    alone = jaxvec.train(topics_file, progress=False, **OPTIONS)
    np.testing.assert_allclose(jaxvec.load(tmp_path).matrix, alone.matrix, atol=1e-4)


def test_processes_with_other_flags_are_refused(start):
    for status, said in map(ended, start([], ["--seed=1"])):
        assert status and "differ in their flags" in said


def test_an_ordinary_run_opens_no_socket_and_survives_sigkill(start, topics_file, tmp_path):
    (process,) = start()
    next_checkpoint(tmp_path, process)
    assert not process.net_connections("inet")
    process.kill()
    process.wait()
    resumed = jaxvec.train(topics_file, tmp_path, progress=False, **OPTIONS)
    np.testing.assert_allclose(
        resumed.matrix, jaxvec.train(topics_file, **OPTIONS).matrix, atol=1e-4
    )
