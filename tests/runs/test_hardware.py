import pytest

from jaxvec._io import threads
from jaxvec.errors import JaxvecError
from jaxvec.models.automatic import Sizes
from jaxvec.runs import hardware
from jaxvec.runs.config import Config
from jaxvec.training import devices


@pytest.fixture
def chosen(monkeypatch):
    def choose(cores=16, gigabytes=64, words=70_000, tokens=17e6, gpus=0, **options):
        monkeypatch.setattr(threads, "cores", lambda: cores)
        monkeypatch.setattr(devices, "free_bytes", lambda n: gigabytes * 1e9 / (1 if gpus else n))
        if gpus:
            monkeypatch.setattr(devices, "on_cpu", lambda: False)
            monkeypatch.setattr(devices, "available", lambda: gpus)
        sizes = Sizes(16, 512, 2**18), Sizes(64, 2**15, 2**22)
        config = hardware.with_sizes(
            Config.of(options), 2 * words * options.get("dim", 100), tokens, tokens, *sizes
        )
        return config.runtime.devices, config.runtime.parallel, config.optimizer.batch_size

    return choose


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, (8, "replicas", 512)),
        ({"cores": 3}, (3, "replicas", 512)),
        ({"tokens": 1e5}, (1, "replicas", 256)),
        ({"words": 2e6, "gigabytes": 16}, (3, "replicas", 512)),
        ({"words": 1e6, "tokens": 3e6}, (1, "replicas", 512)),
        ({"devices": 32}, (32, "exact", 2**15)),
        ({"devices": 8, "tokens": 1e5}, (8, "exact", 256)),
        ({"devices": 4, "words": 2e6, "dim": 300, "gigabytes": 20}, (4, "exact", 2**15)),
        ({"devices": 8, "batch_size": 2**15, "round_size": 2**22}, (8, "exact", 2**15)),
        ({"gpus": 8}, (1, "exact", 2**15)),
        ({"gpus": 8, "words": 5e7, "dim": 300}, (3, "exact", 2**15)),
    ],
    ids=str,
)
def test_the_choice_suits_the_machine(chosen, case, expected):
    assert chosen(**case) == expected


def test_missing_accelerators_are_refused(chosen):
    with pytest.raises(JaxvecError, match="sees only 2"):
        chosen(gpus=2, devices=4)
