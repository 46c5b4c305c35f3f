"""Chooses the devices of a run, and how they share the work. `docs/scaling.md` says why."""

import jax

from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.training import devices
from jaxvec.training.optimizers import OPTIMIZERS
from jaxvec.training.rounds import Layout

_MOST_REPLICAS = 32  # The most whose quality has been measured.
_HELPFUL_REPLICAS = 16
_LEAST_ITEMS_A_REPLICA = 1_500_000
_LEAST_STEPS_A_ROUND = 4  # Of a replica.


def choose(config: Config, words: int, trained: float, longest_round: int) -> Config:
    """Fills in `devices` and `parallel`, once the batch and the round are known.

    Replicas keep the quality only if they merge at least every `longest_round` items.
    """
    options, runtime, hosts = config.optimizer, config.runtime, _hosts(config)
    assert options.round_size and options.batch_size
    state = OPTIMIZERS[options.optimizer].init((0, config.model.dim)).values()
    tables = 8 * words * (config.model.dim + sum(config.model.dim ** (x.ndim - 1) for x in state))
    steps = options.round_size // options.batch_size if options.round_size <= longest_round else 0
    most = min(_MOST_REPLICAS, max(1, steps // _LEAST_STEPS_A_ROUND))

    def needed(count: int, parallel: str) -> float:
        """On a device. A replica also holds what was last agreed on, and a save takes a copy."""
        held = tables / count if parallel == "exact" else tables * min(count, 2)
        return held + devices.on_cpu() * tables * hosts / count

    def fits(count: int, parallel: str) -> bool:
        return needed(count, parallel) < 0.75 * devices.free_bytes(-(-count // hosts))

    local = devices.available()
    if devices.on_cpu() and runtime.parallel != "exact":
        helpful = min(_HELPFUL_REPLICAS, most, int(trained // _LEAST_ITEMS_A_REPLICA))
        counts = range(hosts, min(local * hosts, helpful) + 1, hosts)
        count = runtime.devices or max((n for n in counts if fits(n, "replicas")), default=hosts)
        suits = count == 1 or (count <= most and fits(count, "replicas"))
        parallel = runtime.parallel or ("replicas" if suits else "exact")
    else:
        parallel = runtime.parallel or "exact"
        if hosts > 1:
            count = runtime.devices or hosts * (1 if devices.on_cpu() else local)
        else:
            count = runtime.devices or next(
                (n for n in range(1, local) if fits(n, parallel)), local
            )
    if count % hosts:
        raise JaxvecError(
            f"--devices counts all processes' devices, so it must be a multiple of {hosts}."
        )
    if (hosts > 1 or not devices.on_cpu()) and count > local * hosts:
        raise JaxvecError(f"--devices={count}, but JAX sees only {local * hosts}.")
    what = f"{words:,} words of dimension {config.model.dim:,}"
    devices.require(needed(count, parallel), count // hosts, what, "--dim or --max_vocab")
    return config.replace(devices=count, parallel=parallel)


def layout(config: Config, width: int) -> Layout:
    count = config.runtime.devices or 1
    mesh = devices.mesh(count, across_hosts=config.hosts.several)
    return Layout(mesh, count > 1 and config.runtime.parallel == "exact", width)


def _hosts(config: Config) -> int:
    return jax.process_count() if config.hosts.several else 1
