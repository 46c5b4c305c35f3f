"""The devices that a run can use, and their memory."""

import functools
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import jax
from jax.sharding import Mesh
from jaxlib import xla_client

from jaxvec._io import memory, threads
from jaxvec.errors import JaxvecError

AXIS = "devices"


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def available() -> int:
    """Accelerators, or else the cores that this process may use."""
    own_client = on_cpu() and not jax.distributed.is_initialized()
    return threads.cores() if own_client else jax.local_device_count()


def mesh(count: int, across_hosts: bool) -> Mesh:
    """`count` devices; if `across_hosts`, the same number from each process."""
    if not across_hosts:
        return cpu_mesh(count) if on_cpu() else Mesh(jax.local_devices()[:count], (AXIS,))
    processes = range(jax.process_count())
    each = count // len(processes)
    return Mesh([device for p in processes for device in jax.local_devices(p)[:each]], (AXIS,))


@functools.cache
def cpu_mesh(count: int) -> Mesh:
    """On a CPU, XLA uses one core for steps as small as ours, so each core gets a device.

    They come from a private client, which works after JAX has started and leaves the user's JAX
    as it was. That is no promised interface of jaxlib, so this is the only place that uses it.
    """
    client: Any = xla_client.make_cpu_client(num_devices=count)
    return Mesh(client.devices(), (AXIS,))


def on_host() -> AbstractContextManager:
    """Within this, JAX computes on the CPU, which has room for whole tables."""
    return nullcontext() if on_cpu() else jax.default_device(cpu_mesh(1).devices[0])


def compiler_options(deterministic: bool, small_steps: bool) -> dict[str, Any]:
    platform = jax.default_backend()
    if platform == "cpu" and small_steps:  # Sharing out so little work costs more than it saves.
        return {"xla_disable_hlo_passes": "cpu-parallel-task-assigner"}
    # Only a GPU adds in an order that changes from run to run.
    return {"xla_gpu_deterministic_ops": True} if deterministic and platform == "gpu" else {}


def free_bytes(count: int) -> int:
    """The memory that each of `count` devices can still take."""
    if stats := jax.local_devices()[0].memory_stats():
        return stats["bytes_limit"] - stats["bytes_in_use"]
    return memory.available() // count


def require(needed: float, count: int, what: str, flags: str) -> None:
    if needed > (free := free_bytes(count)):
        raise JaxvecError(
            f"{what} need {count * needed / 1e9:,.1f} GB of memory, and {count * free / 1e9:,.1f} "
            f"GB is free. Lower {flags}."
        )
