"""Spreads trials over processes that last, so that each imports and compiles only once."""

import dataclasses
import importlib.metadata
import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from joblib.externals import loky

from jaxvec._io import files, memory, signals, threads
from jaxvec.errors import Stopped
from jaxvec.sweeps.trials import Trial, perform

_BYTES_A_WORKER = 7e8  # Besides its tables.
_STOP = "stop"


def perform_all(
    trials: Sequence[Trial], workers: int | None, on_done: Callable[[Trial, str], None]
) -> None:
    devices = max(trial.options.get("devices") or 1 for trial in trials)
    gpus = _gpus()
    slots = max(1, (threads.cores() if gpus is None else gpus) // devices)
    roomy = memory.available() // max(map(_bytes, trials))
    count = min(len(trials), workers or max(1, min(slots, int(roomy))))
    if count == 1:
        for trial in trials:
            on_done(trial, perform(trial))
        return

    cores = str(max(1, threads.cores() // count))
    shares = [dict.fromkeys(["LOKY_MAX_CPU_COUNT", "OPENBLAS_NUM_THREADS"], cores)] * count
    if jax := sys.modules.get("jax"):  # A user's loss must be traced there as it was here.
        shares = [each | {"JAX_ENABLE_X64": str(jax.config.jax_enable_x64)} for each in shares]
    for index in range(count if gpus else 0):
        first = index % slots * devices
        shares[index] = shares[index] | _only_gpus(range(first, first + devices))
    with tempfile.TemporaryDirectory() as scratch:
        _in_processes(trials, shares, Path(scratch), on_done)


def _only_gpus(places: range) -> dict[str, str]:
    """The environment in which a process sees only these of the GPUs that this one sees.

    The drivers read these variables. A scheduler may have set them to any numbers, or to UUIDs.
    """
    environment = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # Workers may share a GPU.
    listed = ""
    for name in "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES":  # AMD's falls back on the first.
        listed = os.environ.get(name) or listed
        own = listed.split(",")[places.start : places.stop] if listed else map(str, places)
        environment[name] = ",".join(each.strip() for each in own)
    return environment


def _gpus() -> int | None:
    """None on a CPU, and 0 on accelerators that processes cannot share out."""
    installed = {(each.name or "").lower() for each in importlib.metadata.distributions()}
    if not any(name == "libtpu" or name.endswith("pjrt") for name in installed):
        return None  # Without the wait for JAX.
    import jax

    return {"cpu": None, "gpu": jax.local_device_count()}.get(jax.default_backend(), 0)


def _bytes(trial: Trial) -> float:
    dim = trial.entries[0].settings.get("dim", 1000)
    return _BYTES_A_WORKER + 32 * dim * len(trial.corpus.vocabulary.words)


def _in_processes(
    trials: Sequence[Trial],
    environments: list[dict[str, str]],
    scratch: Path,
    on_done: Callable[[Trial, str], None],
) -> None:
    """Neighbours in the grid share compiled steps, so a worker takes a stretch of it."""
    for corpus in {trial.corpus.digest: trial.corpus for trial in trials}.values():
        with files.room_in(None):
            (scratch / corpus.digest).write_bytes(corpus.ids.ravel().data)
    stretches = np.array_split(np.arange(len(trials)), len(environments))
    queues, lock = [deque(trials[i] for i in each) for each in stretches], threading.Lock()
    stopping = threading.Event()

    def taken(own: deque[Trial]) -> Trial | None:
        with lock:
            longest = max(queues, key=len)
            if not longest or stopping.is_set():
                return None
            return own.popleft() if own else longest.pop()

    def serve(own: deque[Trial], environment: dict[str, str]) -> None:
        while any(queues) and not stopping.is_set():  # Again if the process dies.
            setup = {"initializer": _watch, "initargs": (os.getpid(), scratch), "env": environment}
            with loky.ProcessPoolExecutor(1, **setup) as process:
                alive = True
                while alive and (trial := taken(own)):
                    light = trial._replace(
                        corpus=dataclasses.replace(trial.corpus, ids=np.array(trial.corpus.ids[:1]))
                    )
                    try:
                        said = process.submit(_perform, light, scratch).result()
                    except loky.BrokenProcessPool:
                        alive, said = False, None
                    if stopping.is_set():
                        return
                    with lock:
                        on_done(trial, said or trial.fail("Its process died, maybe out of memory."))

    with signals.handled(_stop), ThreadPoolExecutor(len(queues)) as pool:
        try:
            serving = [pool.submit(serve, *each) for each in zip(queues, environments, strict=True)]
            for each in wait(serving, return_when=FIRST_EXCEPTION).done:
                each.result()
        finally:
            stopping.set()
            (scratch / _STOP).touch()


def _stop(number: int) -> None:
    """SIGTERM then unwinds as Ctrl-C does, which lets the workers save."""
    raise Stopped(None, number)


def _watch(parent: int, scratch: Path) -> None:
    """A worker saves and stops when it is told to, and never outlives the sweep.

    Only training heeds a signal, so a second one, as when a whole job is signalled, spoils no save.
    """

    def watch() -> None:
        # These calls do the same on Windows, where os.getppid and os.kill do not.
        with suppress(psutil.NoSuchProcess):
            sweep = psutil.Process(parent)
            while (
                sweep.is_running() and sweep.status() != psutil.STATUS_ZOMBIE and scratch.exists()
            ):
                if (scratch / _STOP).exists():
                    signal.raise_signal(signal.SIGTERM)
                time.sleep(0.1)
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _perform(trial: Trial, scratch: Path) -> str:
    ids = np.asarray(np.memmap(scratch / trial.corpus.digest, np.int32, "r"))
    ids = ids.reshape(-1, *trial.corpus.ids.shape[1:])
    try:
        return perform(trial._replace(corpus=dataclasses.replace(trial.corpus, ids=ids)))
    except Stopped:
        return "stopped and saved"
