"""Chooses the devices of a run, and how they share the work. `docs/scaling.md` says why."""

from jaxvec.config.run import WORD2VEC
from jaxvec.errors import JaxvecError
from jaxvec.optimizers import OPTIMIZERS
from jaxvec.runs.config import Config
from jaxvec.training import devices
from jaxvec.training.hosts import processes
from jaxvec.training.rounds import Layout

_MOST_REPLICAS = 8  # More lose quality, however often they merge.
_LEAST_ITEMS_A_REPLICA = 1_500_000
_LEAST_ITEMS_A_WORD = 30  # With fewer, copying and merging the tables costs more than it saves.
_LEAST_STEPS_A_ROUND = 4  # Of a replica.
_LANES = 8


def choose(config: Config, words: int, trained: float, steps_a_round: int) -> Config:
    """Fills in `devices` and `parallel`. Replicas would share `steps_a_round` between merges."""
    runtime, hosts, dim = config.runtime, processes(config.hosts), config.model.dim
    state = OPTIMIZERS[config.optimizer.optimizer].init((0, dim)).values()
    tables = 2 * 4 * words * (dim + sum(dim ** (each.ndim - 1) for each in state))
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
        helpful *= trained >= _LEAST_ITEMS_A_WORD * words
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
    what = f"{words:,} words of dimension {dim:,}"
    devices.require(needed(count, parallel), count // hosts, what, "--dim or --max_vocab")
    return config.replace(devices=count, parallel=parallel)


def layout(config: Config, width: int) -> Layout:
    count = config.runtime.devices or 1
    mesh = devices.mesh(count, across_hosts=config.hosts.several)
    # A CPU scores whole registers a third faster. Under inner products, zero columns stay zero.
    padded = config.runtime.parallel == "replicas" and config.model.model in (*WORD2VEC, "doc2vec")
    split = count > 1 and config.runtime.parallel == "exact"
    return Layout(mesh, split, width, padded * (-width % _LANES))
