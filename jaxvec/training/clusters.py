"""What `jax.distributed` has to be told on a cluster, or on one machine, beyond its defaults.

This is the only place that reaches into JAX's private modules for that.
"""

import math
import os

from jax._src import clusters, distributed, xla_bridge
from jax._src.lib import _jax

from jaxvec.errors import JaxvecError

# The variables that hold a number of processes, their hosts, and this one's place on its host.
_SLURM = "SLURM_NTASKS", "SLURM_STEP_NUM_NODES", "SLURM_LOCALID"
_OPEN_MPI = "OMPI_COMM_WORLD_LOCAL_SIZE", "", "OMPI_COMM_WORLD_LOCAL_RANK"
_NEEDS = {
    "slurm": "start it with srun",
    "ompi": "start it with mpirun, or give --coordinator, --processes and --process_id",
    "k8s": "run it in a pod of an indexed Job, with the `kubernetes` package installed",
}


def detection_method(cluster: str | None) -> str:
    """JAX's name for a kind of cluster. That of Kubernetes is not `k8s` in every version."""
    kinds = {
        "slurm": clusters.SlurmCluster,
        "ompi": clusters.OmpiCluster,
        "k8s": clusters.K8sCluster,
    }
    if cluster not in kinds:
        return cluster or "deactivate"
    if not kinds[cluster].is_env_present():
        raise JaxvecError(f"--cluster={cluster} finds no such cluster: {_NEEDS[cluster]}.")
    return kinds[cluster].name


def own_gpus(cluster: str | None) -> list[int] | None:
    """Which of the GPUs that it sees this process takes. An empty list is all of them.

    None leaves it to JAX, which under Slurm and Open MPI takes the one at the process's place on
    its host. That would leave the others idle where a host has one process.
    """
    if cluster not in ("slurm", "ompi") or os.environ.get("JAX_LOCAL_DEVICE_IDS"):
        return None
    processes, hosts, place = (
        int(os.environ.get(name, 1)) for name in (_SLURM if cluster == "slurm" else _OPEN_MPI)
    )
    sharing = math.ceil(processes / hosts)
    listed = os.environ.get("CUDA_VISIBLE_DEVICES") or os.environ.get("ROCR_VISIBLE_DEVICES")
    if sharing == 1 or "SLURM_GPUS_PER_TASK" in os.environ:
        return []
    if not listed:
        return None
    each = len(listed.split(",")) // sharing  # 0 if the scheduler has given it GPUs of its own.
    return list(range(place * each, (place + 1) * each))


def keep_collectives_on(host: str) -> None:
    """Makes CPU devices exchange through this address. Gloo would listen on the host's name."""

    def client() -> object:
        joined = distributed.global_state.client
        return xla_bridge.make_cpu_client(_jax.make_gloo_tcp_collectives(joined, hostname=host))

    xla_bridge.register_backend_factory("cpu", client, priority=0, fail_quietly=False)
