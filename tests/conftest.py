import gc
import os
import signal
from importlib.metadata import version

import numpy as np
import pytest

import jaxvec
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text.corpus import encode
from jaxvec.errors import Stopped

# Many tests ask for several devices. JAX_PLATFORMS=cuda runs the others on a GPU.
os.environ.setdefault("JAX_PLATFORMS", "cpu")
# Compiling takes most of the time, and these programs are too short to repay optimising.
# These flags halve it again, and later versions lack some of them.
QUICKER = (
    " --xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
    " --xla_llvm_disable_expensive_passes=true"
)
quicker = QUICKER if version("jaxlib").startswith("0.10.") else ""
os.environ.setdefault("XLA_FLAGS", f"--xla_backend_optimization_level=0{quicker}")
gc.set_threshold(200_000)  # As the command does.


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """No test sees the user's cache, or another test's."""
    monkeypatch.setenv("JAXVEC_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
    return folder


@pytest.fixture(scope="session")
def topics():
    """Lines that each draw from one of six topics of ten words. `t3w7` is in topic 3."""
    rng = np.random.default_rng(0)
    chosen = rng.integers(6, size=1500)
    return [[f"t{topic}w{word}" for word in rng.integers(10, size=12)] for topic in chosen]


@pytest.fixture(scope="session")
def topics_file(topics, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "topics.txt"
    path.write_text("".join(" ".join(line) + "\n" for line in topics))
    return path


@pytest.fixture(scope="session")
def purity():
    """The share of the nine nearest neighbours that are in the word's own topic."""

    def score(vectors):
        pairs = [(word, near) for word in vectors for near, _ in vectors.most_similar(word, 9)]
        return np.mean([word[:2] == near[:2] for word, near in pairs])

    return score


@pytest.fixture(scope="session")
def lines_of():
    """Encodes a source, and spells its ids out again."""

    def read(source, min_count=1, **options):
        corpus = encode(source, CorpusOptions(min_count=min_count, **options))
        lines = np.split(corpus.ids, np.flatnonzero(corpus.ids < 0) + 1)[:-1]
        return [[corpus.vocabulary.words[i] for i in line[:-1]] for line in lines]

    return read


@pytest.fixture
def stop(monkeypatch):
    """Trains until an epoch, and then sends this process a signal."""

    def train(epoch, *arguments, number=signal.SIGTERM, **options):
        from jaxvec.runs.metrics import MetricWriter

        sent = []

        def write(writer, name, row, write=MetricWriter.write):
            write(writer, name, row)
            if row["epoch"] >= epoch and not sent:
                sent.append(os.kill(os.getpid(), number))

        before = signal.getsignal(number)
        with monkeypatch.context() as patch, pytest.raises(Stopped, match="same command resumes"):
            patch.setattr(MetricWriter, "write", write)
            jaxvec.train(*arguments, **options)
        assert signal.getsignal(number) is before

    return train
