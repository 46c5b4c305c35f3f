"""Chooses the unset options of a run, once the corpus is known. `docs/method.md` says why."""

import math
from typing import Any

import jax

from jaxvec import parts
from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.text.corpus import Corpus
from jaxvec.training import devices
from jaxvec.training.optimizers import OPTIMIZERS

MAX_REPLICAS = 4  # The most whose quality has been measured; see docs/benchmarks.md.

_LEAST_STEPS = 2000
_LEAST_TOKENS_A_REPLICA = 1_500_000

_SGD_RATES = {
    ("skipgram", "negative"): 0.05,
    ("skipgram", "hierarchical"): 0.035,
    ("skipgram", "softmax"): 0.035,
    ("cbow", "negative"): 0.05,
    ("cbow", "hierarchical"): 0.04,
    ("cbow", "softmax"): 0.05,
}
_OTHER_RATES = {"adagrad": 0.25, "adam": 0.02}
_CPU_BATCHES = {"negative": 512, "hierarchical": 256, "softmax": 256}  # These stay in the cache.
_ACCELERATOR_BATCHES = {"negative": 16384, "hierarchical": 4096, "softmax": 1024}


def check_devices(config: Config) -> None:
    asked = config.runtime.devices or 1
    if asked > MAX_REPLICAS:
        raise JaxvecError(
            f"--devices must be at most {MAX_REPLICAS}, not {asked}: more replicas have not been "
            "shown to give equally good vectors."
        )
    if not devices.on_cpu() and asked > devices.available():
        raise JaxvecError(f"--devices={asked}, but JAX sees only {devices.available()}.")


def with_sample(config: Config, corpus: Corpus) -> Config:
    """At the usual threshold, every word of a tiny corpus would be thinned as a frequent one."""
    if config.window.sample is not None:
        return config
    return config.replace(sample=min(1, max(1e-3, 10 / corpus.tokens)))


def resolve(config: Config, corpus: Corpus) -> Config:
    """`config` with every None that applies filled in."""
    if corpus.longest_line == 1:
        raise JaxvecError(
            "No line of the corpus has two words of the vocabulary, so no word has a context. "
            "Put a sentence on each line, or lower --min_count."
        )
    config = with_sample(config, corpus)
    objective, optimizer = config.model.objective, config.optimizer
    reach = parts.window(config, corpus).reach
    trained = optimizer.epochs * parts.kept_counts(config, corpus).sum()

    tile = optimizer.tile_size or min(_tile_size(config, reach), optimizer.batch_size or 2**31)
    usual = (_CPU_BATCHES if devices.on_cpu() else _ACCELERATOR_BATCHES)[objective]
    small = 2 ** int(math.log2(max(1, trained / _LEAST_STEPS)))
    batch = optimizer.batch_size or max(1, min(usual, small) // tile) * tile
    if batch < tile:
        raise JaxvecError(f"--batch_size must be at least --tile_size={tile}, not {batch}.")
    if optimizer.halo is False and tile <= reach:
        raise JaxvecError(f"--nohalo needs a --tile_size above the window of {reach}, not {tile}.")

    chosen: dict[str, Any] = {
        "tile_size": tile,
        "batch_size": batch,
        "halo": 2 * tile < 3 * reach,
        "shared_negatives": _shared_negatives(config, corpus, tile),
        "path_slots": 0.85 if config.model.model == "cbow" else 1.0,
        "learning_rate": _learning_rate(config, corpus),
        "devices": _devices(config, corpus, trained),
    }
    unset = {name for name, value in config.applicable().items() if value is None}
    return config.replace(**{name: value for name, value in chosen.items() if name in unset})


def _round_up(value: float, multiple: int) -> int:
    return multiple * math.ceil(value / multiple)


def _tile_size(config: Config, reach: int) -> int:
    if config.model.model == "cbow":
        least = 24 if config.model.objective == "negative" else 16
        return min(64, max(least, _round_up(1.5 * reach, 16)))
    if config.noise.shared_negatives == 0:
        return 1
    return _round_up(1.5 * reach, 8 if config.model.objective == "hierarchical" else 16)


def _pairs(config: Config, corpus: Corpus) -> float:
    """About how many examples one hidden vector takes part in."""
    mean_line = corpus.tokens / (len(corpus.ids) - corpus.tokens)
    return 1 if config.model.model == "cbow" else min(parts.window(config, corpus).total, mean_line)


def _learning_rate(config: Config, corpus: Corpus) -> float:
    if config.optimizer.optimizer != "sgd":
        return _OTHER_RATES[config.optimizer.optimizer]
    rate = _SGD_RATES[config.model.model, config.model.objective]
    if config.model.model == "skipgram":  # Long vectors lose analogies at a high rate.
        rate = min(rate, max(0.025, rate * math.sqrt(100 / config.model.dim)))
    # A center's pairs move it all at once, so very many of them need a lower rate.
    return min(rate, 1 / _pairs(config, corpus))


def _shared_negatives(config: Config, corpus: Corpus, tile: int) -> int:
    """Enough that one stands for about two of the negatives that a center would draw itself."""
    own = config.noise.negatives * _pairs(config, corpus)
    least = max(min(own / 2, 128), 2 * config.noise.negatives, tile / 2)
    return _round_up(least, 4 if config.model.model == "cbow" else 16)


def _devices(config: Config, corpus: Corpus, trained: float) -> int:
    """The count asked for, or as many as help. Refuses tables that they cannot hold."""
    words, dim = len(corpus.vocabulary.words), config.model.dim
    state = jax.eval_shape(lambda: OPTIMIZERS[config.optimizer.optimizer].init((1, dim)))
    tables = 2 * words * 4 * (dim + sum(leaf.size for leaf in state.values()))

    def needed(count: int) -> float:
        """A replica also holds the state last agreed on, and one table passes through the host."""
        return tables * (1.5 if count == 1 else 2.5)

    helpful = min(MAX_REPLICAS, devices.available(), int(trained // _LEAST_TOKENS_A_REPLICA))
    roomy = (n for n in range(1, helpful + 1) if needed(n) < 0.75 * devices.free_bytes(n))
    count = config.runtime.devices or max(roomy, default=1)
    what = f"{words:,} words of dimension {dim:,}"
    devices.require(needed(count), count, what, "--dim, --max_vocab or --devices")
    return count
