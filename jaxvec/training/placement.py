"""Moves arrays between the host and the devices. On the host, tables are always whole."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax import Array
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from jaxvec.training import sharding
from jaxvec.training.devices import AXIS
from jaxvec.training.params import Structure
from jaxvec.training.rounds import Carry, Layout
from jaxvec.training.step import State, besides_tables

_FETCHED = 2**22  # Entries at a time, so that no device ever holds a whole split table.


def spread(mesh: Mesh, own: Callable[[int], np.ndarray]) -> Array:
    """Device i gets `own(i)`, which is called only for the devices of this process."""
    local = ((i, each) for i, each in enumerate(mesh.devices.flat) if each in mesh.local_devices)
    parts = [jax.device_put(own(index), device, may_alias=False) for index, device in local]
    shape = mesh.size * len(parts[0]), *parts[0].shape[1:]
    return jax.make_array_from_single_device_arrays(
        shape, NamedSharding(mesh, PartitionSpec(AXIS)), parts
    )


def everywhere(mesh: Mesh, tree: Any) -> Any:
    """Every device gets the same arrays."""

    def copies(leaf: Any) -> Array:
        parts = [jax.device_put(leaf, device) for device in mesh.local_devices]
        return jax.make_array_from_single_device_arrays(
            parts[0].shape, NamedSharding(mesh, PartitionSpec()), parts
        )

    return jax.tree.map(copies, tree)


def place(layout: Layout, state: State) -> Carry:
    """Puts a state on the devices. It empties `state.tables`, to free the host's memory."""

    def placed(padding: int, array: np.ndarray) -> Array:
        if layout.split:
            return spread(layout.mesh, lambda index: sharding.part(array, index, layout.mesh.size))
        array = sharding.padded(array, padding)
        return spread(layout.mesh, lambda _: array)

    rest = besides_tables(lambda x: spread(layout.mesh, lambda _: np.asarray(x)[None]), state)
    carry = Carry(rest._replace(tables={}), {})
    while state.tables:
        name, table = state.tables.popitem()
        put = functools.partial(placed, dict(layout.padding).get(name, 0))
        carry.state.tables[name] = jax.tree.map(put, table)
        if layout.merges:
            carry.synced_tables[name] = jax.tree.map(put, table)
    return carry


def fetch(layout: Layout, structure: Structure, state: State, last: bool) -> State:
    """The state on the host. Replicas must agree, and all processes must call this together.

    Unless it is the `last` time, the result must share no memory with the devices.
    """

    def fetched(width: int, array: Array) -> np.ndarray:
        if not layout.split or array.ndim == 1:
            own = np.asarray(array.addressable_data(0))
            own = own[:, :width] if array.ndim == 2 else own
            return np.array(own, order="C", copy=None if last else True)
        whole = np.empty((len(array) // layout.mesh.size, width), array.dtype)
        rows = min(len(whole), max(1, _FETCHED // width))
        for first in np.arange(0, len(whole), rows, dtype=np.int32).clip(max=len(whole) - rows):
            joined = _joined(layout.mesh, rows)(array, first).addressable_data(0)
            whole[first : first + rows] = np.asarray(joined)[:, :width]
        return whole

    tables = {
        name: jax.tree.map(functools.partial(fetched, structure.width(name)), table)
        for name, table in state.tables.items()
    }
    rest = besides_tables(lambda x: np.array(x.addressable_data(0))[0, ...], state)
    return rest._replace(tables=tables)


@functools.cache
def _joined(mesh: Mesh, rows: int) -> Callable[[Array, Any], Array]:
    def join(own: Array, first: Array) -> Array:
        return jax.lax.all_gather(
            jax.lax.dynamic_slice_in_dim(own, first, rows), AXIS, axis=1, tiled=True
        )

    specs: Any = {"in_specs": (PartitionSpec(AXIS), PartitionSpec()), "out_specs": PartitionSpec()}
    return jax.jit(jax.shard_map(join, mesh=mesh, check_vma=False, **specs))
