"""Chooses a run's devices, their mode and the sizes of its steps. `docs/scaling.md` says why."""

import math

from jaxvec.errors import JaxvecError
from jaxvec.models.automatic import Sizes
from jaxvec.optimizers import OPTIMIZERS, Lazy
from jaxvec.runs.config import Config
from jaxvec.training import devices
from jaxvec.training.hosts import processes

_MOST_REPLICAS = 8  # More lose quality, however often they merge.
_LEAST_ITEMS_A_REPLICA = 1_500_000
_LEAST_ITEMS_A_WORD = 30  # With fewer, copying and merging the tables costs more than it saves.
_LEAST_STEPS_A_ROUND = 4  # Of a replica.

_LARGE_RUN = 50e6  # Items, from which half as many steps will do.
_LEAST_ROUNDS = 256  # For replicas, which merge after each.
_SHORTEST_ROUND = 4096
_LEAST_TILES = 128  # In a batch of the larger tiles.
_IN_BATCH_TILES = 16  # In a batch that is its own source of negatives, at least.


def with_sizes(
    config: Config, entries: float, read: int, kept: float, replicas: Sizes, exact: Sizes
) -> Config:
    """Fills in the devices, their mode, and that mode's sizes.

    The sizes never depend on the device count, and so neither does the exact mode's result.

    Args:
      config: the run's.
      entries: how many parameters the model has.
      read: the items that an epoch reads.
      kept: those of them that it trains on.
      replicas, exact: the model's usual sizes in each mode.
    """
    options = config.optimizer
    trained = options.epochs * kept
    least_tiles = (
        1 if config.is_users("sampler") or config.noise.sampler == "unigram" else _IN_BATCH_TILES
    )

    def sized(usual: Sizes, length: float) -> Sizes:
        steps = usual.steps if trained < _LARGE_RUN else usual.steps / 2
        batch = options.batch_size or min(usual.batch, _power_of_two(trained / steps))
        tile = usual.tile if batch >= _LEAST_TILES * usual.tile else replicas.tile
        tile = options.tile_size or min(tile, options.batch_size or tile)
        batch = options.batch_size or max(least_tiles, batch // tile) * tile
        if batch < tile:
            raise JaxvecError(f"--batch_size must be at least --tile_size={tile}, not {batch}.")
        length = max(_SHORTEST_ROUND, min(usual.round, length), 16 * batch)
        return Sizes(tile, batch, options.round_size or _power_of_two(length))

    sizes = sized(replicas, options.epochs * read / _LEAST_ROUNDS)
    steps = sizes.round // sizes.batch if sizes.round <= replicas.round else 0
    config = _with_devices(config, entries, trained, steps)
    if config.runtime.parallel == "exact":
        # An accelerator idles between rounds. CPU devices each hold a round, in one memory.
        sizes = sized(exact._replace(round=exact.round * (1 if devices.on_cpu() else 4)), read)
    return config.fill(tile_size=sizes.tile, batch_size=sizes.batch, round_size=sizes.round)


def _power_of_two(value: float) -> int:
    return 2 ** int(math.log2(max(1, value)))


def _with_devices(config: Config, entries: float, trained: float, steps_a_round: int) -> Config:
    """Fills in `devices` and `parallel`. Replicas would share `steps_a_round` between merges."""
    runtime, hosts, dim = config.runtime, processes(config.hosts), config.model.dim
    optimizer = Lazy if config.is_users("optimizer") else OPTIMIZERS[config.optimizer.optimizer]
    tables, words = 4.0 * entries * (1 + optimizer.moments), entries // (2 * dim)
    local, on_cpu = devices.available(), devices.on_cpu()

    def needed(count: int, parallel: str) -> float:
        """For a device. A replica also holds what was last agreed on, and a save takes a copy."""
        held = tables / count if parallel == "exact" else tables * min(count, 2)
        return held + on_cpu * tables * hosts / count

    def fits(count: int, parallel: str) -> bool:
        return needed(count, parallel) < 0.75 * devices.free_bytes(-(-count // hosts))

    if on_cpu and runtime.parallel != "exact":
        most = min(_MOST_REPLICAS, steps_a_round // _LEAST_STEPS_A_ROUND)
        helpful = min(local * hosts, most, int(trained // _LEAST_ITEMS_A_REPLICA))
        if trained < _LEAST_ITEMS_A_WORD * words:
            helpful = 1
        roomy = (n for n in range(hosts, helpful + 1, hosts) if fits(n, "replicas"))
        count = runtime.devices or max(roomy, default=hosts)
        suits = count == 1 or (count <= most and fits(count, "replicas"))
        parallel = runtime.parallel or ("replicas" if suits else "exact")
    else:
        parallel = runtime.parallel or "exact"
        fewest = next((n for n in range(1, local) if fits(n, parallel)), local)
        count = runtime.devices or hosts * (local if hosts > 1 and not on_cpu else fewest)

    if count % hosts:
        raise JaxvecError(f"--devices counts those of all {hosts} processes. Give a multiple.")
    if (hosts > 1 or not on_cpu) and count > local * hosts:
        raise JaxvecError(f"--devices={count}, but JAX sees only {local * hosts}.")
    what = f"{entries:,.0f} parameters, at dimension {dim:,},"
    devices.require(needed(count, parallel), count // hosts, what, "--dim or --max_vocab")
    return config.replace(devices=count, parallel=parallel)
