"""Schedulers, containers and other libraries, as their own sources say that they behave."""

import json
import os
import types

import jax
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec._io import memory

SPY = """
import json, os, jax, jaxvec

def loss(positive, weights, negative):
    seen = [os.environ.get("CUDA_VISIBLE_DEVICES"), jax.config.read("jax_cuda_visible_devices")]
    with open(f"{os.path.dirname(__file__)}/{os.getpid()}.seen", "w") as file:
        json.dump(seen, file)
    return jaxvec.losses.negative_sampling(positive, weights, negative, negatives=5)
"""


@pytest.mark.parametrize(
    ("given", "expected"), [(None, {"0", "1"}), ("5,GPU-8932f937", {"5", "GPU-8932f937"})]
)
def test_each_worker_of_a_sweep_sees_only_its_own_gpu(
    topics, tmp_path, monkeypatch, given, expected
):
    """The driver reads the variable, and JAX takes `all` that the driver shows it."""
    plugin = types.SimpleNamespace(name="jax-cuda13-pjrt")
    monkeypatch.setattr("importlib.metadata.distributions", lambda: [plugin])
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(jax, "local_device_count", lambda: 2)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if given:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", given)
    (tmp_path / "spy.py").write_text(SPY)
    # An impossible size ends each trial once its loss has been traced, and before it compiles.
    with pytest.raises(JaxvecError, match="Every trial failed.*GB of memory"):
        options = {"loss": f"{tmp_path}/spy.py:loss", "dim": 10**9, "workers": 2}
        jaxvec.sweep(topics[:50], tmp_path / "sweep", seeds=2, **options)
    (tmp_path / f"{os.getpid()}.seen").unlink()
    seen = {tuple(json.loads(path.read_text())) for path in tmp_path.glob("*.seen")}
    assert seen == {(each, "all") for each in expected}


class JoinedError(Exception):
    """Raised in place of opening a port."""


@pytest.fixture
def joined(monkeypatch, topics):
    """Runs JAX's own joining up to the network, and gives what it had settled on by then."""
    from jax._src import distributed, xla_bridge

    def no_network(address, *_, **__):
        raise JoinedError(jax.config.read("jax_cuda_visible_devices"))

    def join(cluster, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        with pytest.raises(JoinedError) as caught:
            jaxvec.train(topics, cluster=cluster, coordinator="127.0.0.1:9")
        return distributed.global_state.process_id, caught.value.args[0]

    monkeypatch.setattr(distributed, "global_state", distributed.State())
    monkeypatch.setattr(xla_bridge, "backends_are_initialized", lambda: False)
    for name in "get_distributed_runtime_service", "get_distributed_runtime_client":
        monkeypatch.setattr(distributed._jax, name, no_network)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    yield join
    for name in "cuda", "rocm":
        jax.config.update(f"jax_{name}_visible_devices", "all")


SLURM = {"SLURM_JOB_ID": 7, "SLURM_STEP_NODELIST": "localhost", "SLURM_STEP_NUM_NODES": 2}
ONE_A_HOST = SLURM | {"SLURM_NTASKS": 2, "SLURM_PROCID": 1, "SLURM_LOCALID": 0}
TWO_A_HOST = SLURM | {"SLURM_NTASKS": 4, "SLURM_PROCID": 1, "SLURM_LOCALID": 1}
OPEN_MPI = {"OMPI_MCA_orte_hnp_uri": "1.0;tcp://127.0.0.1:9", "OMPI_COMM_WORLD_SIZE": 2}
OPEN_MPI |= {"OMPI_COMM_WORLD_RANK": 1, "OMPI_COMM_WORLD_LOCAL_RANK": 0}


@pytest.mark.parametrize(
    ("cluster", "variables", "gpus"),
    [
        ("slurm", ONE_A_HOST | {"CUDA_VISIBLE_DEVICES": "0,1,2,3"}, "all"),
        ("slurm", TWO_A_HOST | {"CUDA_VISIBLE_DEVICES": "4,5,6,7"}, "2,3"),
        ("slurm", TWO_A_HOST | {"CUDA_VISIBLE_DEVICES": "5"}, "all"),
        ("slurm", TWO_A_HOST, "1"),
        ("ompi", OPEN_MPI | {"OMPI_COMM_WORLD_LOCAL_SIZE": 1}, "all"),
    ],
)
def test_the_processes_of_a_host_share_all_its_gpus(joined, cluster, variables, gpus):
    assert joined(cluster, **variables) == (1, gpus)


def test_kubernetes_is_found_by_jax(joined, monkeypatch, topics):
    from jax._src.clusters import K8sCluster

    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    with pytest.raises(JaxvecError, match="--cluster=k8s finds no such cluster"):
        jaxvec.train(topics, cluster="k8s")
    answers = {"is_env_present": True, "get_process_count": 4, "get_process_id": 3}
    for name, answer in answers.items():
        monkeypatch.setattr(K8sCluster, name, lambda answer=answer: answer)
    assert joined("k8s") == (3, "all")


GB = 10**9
NESTED = {
    "proc/self/cgroup": "0::/slurm/job_7/step_0/task_0",
    "sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max": "max",
    "sys/fs/cgroup/slurm/job_7/memory.max": 2 * GB,
    "sys/fs/cgroup/slurm/job_7/memory.current": 19 * GB // 10,
    "sys/fs/cgroup/slurm/job_7/memory.stat": f"anon 5\ninactive_file {GB // 10}",
}
VERSION_1 = {  # Docker mounts a container's own group as the root.
    "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": 2 * GB,
    "sys/fs/cgroup/memory/memory.usage_in_bytes": 19 * GB // 10,
    "sys/fs/cgroup/memory/memory.stat": f"inactive_file 5\ntotal_inactive_file {GB // 10}",
}


@pytest.mark.parametrize("system", [NESTED, VERSION_1], ids=["slurm", "docker"])
def test_a_control_group_limits_runs_and_workers(topics, tmp_path, monkeypatch, system):
    for name, content in system.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(memory, "ROOT", tmp_path)
    with pytest.raises(JaxvecError, match="and 0.2 GB is free"):
        jaxvec.train(topics, dim=500_000)
    monkeypatch.delattr("joblib.externals.loky.ProcessPoolExecutor")  # There is room for no other.
    assert len(jaxvec.sweep(topics, tmp_path / "sweep", {"dim": [2, 3]}, model="svd").rows) == 2
