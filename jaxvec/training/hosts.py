"""Several processes, joined through `jax.distributed`. Without these flags no socket is opened."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxvec._io import threads
from jaxvec.config.runtime import HostOptions
from jaxvec.errors import JaxvecError
from jaxvec.training import clusters

_HEARTBEAT_SECONDS = 30  # Of silence, after which a process is taken for dead.
_LOOPBACK = re.compile(r"(localhost|127(\.\d+){3}|\[::1\]):\d+")


def join(options: HostOptions, devices: int | None) -> bool:
    """Waits for the other processes, and returns whether this is the first, which writes."""
    if not jax.distributed.is_initialized():
        address = options.coordinator
        loopback, method = (
            _LOOPBACK.fullmatch(address or ""),
            clusters.detection_method(options.cluster),
        )
        jax.config.update("jax_enable_preemption_service", False)  # It would swallow SIGTERM.
        try:
            jax.distributed.initialize(
                address,
                options.processes,
                options.process_id,
                local_device_ids=clusters.own_gpus(options.cluster),
                cluster_detection_method=method,
                heartbeat_timeout_seconds=_HEARTBEAT_SECONDS,
                # JAX would listen on every interface.
                coordinator_bind_address=address if loopback else None,
            )
            if loopback:
                clusters.keep_collectives_on(loopback[1].strip("[]"))
            # JAX has one CPU device unless told. A run takes only as many as it needs.
            jax.config.update("jax_num_cpu_devices", devices or threads.cores())
        except (RuntimeError, ValueError, KeyError) as error:
            raise JaxvecError(
                f"Cannot join the other processes ({error!s:.200}). Check --coordinator or "
                "--cluster, and join before any other use of JAX."
            ) from error
    return jax.process_index() == 0


def processes(options: HostOptions) -> int:
    return jax.process_count() if options.several else 1


def agree(facts: Mapping[str, Any]) -> None:
    """Refuses processes that differ in any of these, which would quietly train nonsense."""
    own = np.array([zlib.crc32(json.dumps(each).encode()) for each in facts.values()], np.uint32)
    for name, column in zip(facts, multihost_utils.process_allgather(own).T, strict=True):
        if len(set(column.tolist())) > 1:
            raise JaxvecError(
                f"The processes differ in their {name}. Give all the same flags and text, and one "
                "workdir on a shared file system."
            )


@contextmanager
def together(several: bool) -> Iterator[None]:
    """Names the cause when an exchange fails."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError) as error:
        if not several or not re.search("gloo|nccl|UNAVAILABLE", str(error), re.IGNORECASE):
            raise
        raise JaxvecError(
            "Lost contact with another process. Start all of them again with the same commands, "
            "and the run resumes from its last checkpoint."
        ) from error
