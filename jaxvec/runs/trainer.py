"""A trained model with its data and its step. `train` runs one, and so can a loop of your own."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec.config import loading
from jaxvec.config.runtime import HostOptions, WatchOptions
from jaxvec.data.batches import Batch
from jaxvec.data.blocks import Chunking
from jaxvec.data.text.corpus import Corpus, Source
from jaxvec.errors import JaxvecError
from jaxvec.models.base import Result
from jaxvec.models.model import Model
from jaxvec.runs import counts, plugs, resolving, results
from jaxvec.runs.config import Config
from jaxvec.runs.reading import Run
from jaxvec.training import compiling, devices, sharding
from jaxvec.training.learner import Chunk, own_share
from jaxvec.training.params import Params
from jaxvec.training.step import State, besides_tables, step, with_scratch
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors


class Trainer:
    """The pieces of `jaxvec.train`, for a loop of your own: batches, a state and a pure step.

    Args:
      corpus: as for `train`.
      **options: those of `train` that shape the result. The automatic ones are chosen as they are
        for one device. Give `parallel="exact"` for a loop under `pmap`.

    Attributes:
      model: the model, with the values of its flags.
      options: all flags that apply, with the automatic ones filled in.
      compiler_options: for `jax.jit`. On a CPU they keep small steps on one core, which is faster.
    """

    def __init__(self, corpus: Source | Cooccurrence, **options: Any) -> None:
        not_here = {*HostOptions.names(), *WatchOptions.names(), "devices", "checkpoint_seconds"}
        if given := sorted(options.keys() & not_here):
            raise JaxvecError(f"{given[0]} does not apply to a loop of your own. Leave it out.")
        loading.forget_files()
        run = Run.of(corpus, options)
        if not run.config.prototype.trained:
            raise JaxvecError("This model is solved, and has no steps. Use jaxvec.train.")
        with loading.running(run.config.plugs):
            self._build(run._replace(config=run.config.replace(devices=1)), run.read(corpus))

    @classmethod
    def of(cls, run: Run, source: Any) -> "Trainer":
        """For a run whose corpus has been read."""
        trainer = cls.__new__(cls)
        trainer._build(run, source)
        return trainer

    def _build(self, run: Run, source: Any) -> None:
        config = plugs.with_sample(run.config, source.tokens)
        self.data = plugs.dataset(config, counts.if_needed(config, source))
        self._traces_key = object() if config.has_user_code else None
        with self.traces(), devices.on_host():
            config, self.learner, start = resolving.resolve(config, self.data)
            self.padding = resolving.padding(config, self.learner, self.data, start)
        self.source, self.run, self.model = (
            source,
            run._replace(config=config),
            cast(Model, self.learner.model),
        )
        self._unused_start = [start]

    def traces(self) -> AbstractContextManager:
        """Within this, JAX uses no trace of a user's code from before this trainer was made."""
        return compiling.traces_under(self._traces_key)

    @property
    def config(self) -> Config:
        return self.run.config

    @property
    def options(self) -> dict[str, Any]:
        return self.config.applicable()

    @property
    def compiler_options(self) -> dict[str, Any]:
        runtime, threaded = self.config.runtime, self.model.threaded
        small_steps = runtime.parallel == "replicas" if threaded is None else not threaded
        return devices.compiler_options(runtime.deterministic, small_steps)

    def initial_params(self) -> Params:
        """What the model's `init` gives: a pytree of `Table`s and arrays, in NumPy."""
        with self.traces(), devices.on_host():
            return resolving.initial_params(self.model, self.config, self.data)

    def initial_state(self) -> State:
        """The state at the start, on the host, with any vectors from --init_from."""
        structure, start = self.learner.structure, self._unused_start
        tables, dense = start.pop() if start else structure.split(self.initial_params())
        with self.traces(), devices.on_host():
            if pretrained := self.run.pretrained:
                tables = {
                    name: np.require(x, requirements=["C", "W"]) for name, x in tables.items()
                }
                summed = self.options.get("add_context", False)
                rows, arrays = pretrained.known(self.data.vocabulary.words, summed)
                self.model.start_from(structure.plain(tables, dense), rows, arrays)
            return self.learner.rule.init(tables, dense)

    def chunking(self, held_out: Corpus | Cooccurrence | None = None) -> Chunking:
        """The training data in chunks of one round, or else the `held_out` data."""
        options, source = self.config.optimizer, held_out or self.data.source
        assert options.round_size
        tile = options.tile_size or 1
        return self.data.chunking(source, tile, options.round_size, self.run.output)

    def init(self, devices: int | None = None) -> State:
        """The state at the start: the parameters and the optimisers' state, as a pytree.

        Args:
          devices: for `pmap`, how many devices the tables are split across by column. Every array
            then has a leading axis of this length.
        """
        state = self.initial_state()

        def held(name: str, array: np.ndarray) -> np.ndarray:
            if not devices:
                return sharding.padded(array, self.padding.get(name, 0))
            return np.stack([sharding.part(array, index, devices) for index in range(devices)])

        tables = {n: jax.tree.map(functools.partial(held, n), x) for n, x in state.tables.items()}
        state = with_scratch(state)._replace(tables=tables)
        if devices:
            return besides_tables(lambda each: np.stack([each] * devices), state)
        return jax.tree.map(jnp.array, state)

    def chunks(self) -> Iterator[Chunk]:
        """The run's batches, a chunk at a time, over all its epochs.

        A chunk is a pytree. `chunk[i]` makes batch i of `chunk.steps` on the device, so a jitted
        loop can call it. `for batch in chunk` works too, more slowly.
        """
        chunking, options = self.chunking(), self.config.optimizer
        learner, on_cpu = jax.device_put(self.learner), devices.on_cpu()
        rounds = np.int32(options.epochs * chunking.chunks)
        every = (data for e in range(options.epochs) for data in chunking.epoch(options.seed, e))
        for index, data in enumerate(every):
            yield _chunk(learner, data, options.seed, np.int32(index), rounds, on_cpu=on_cpu)

    def step(self, state: State, batch: Batch, axis_name: str | None = None) -> tuple[State, Array]:
        """One update. It is pure, for `jax.jit` and `jax.pmap`.

        Args:
          state: from `init`, or from an earlier step.
          batch: from one of the `chunks`. Under `pmap`, every device gets the same one.
          axis_name: that of `pmap`.

        Returns:
          The new state, and the batch's mean loss before the update. That costs nothing if unused.
        """
        if axis_name and self.config.runtime.parallel != "exact":
            raise JaxvecError('For a step under pmap, give the Trainer parallel="exact".')
        learner, batch = self.learner, own_share(batch, axis_name)
        widths = ((x.values.shape[-1], learner.structure.width(n)) for n, x in state.tables.items())
        if not axis_name and any(held < width for held, width in widths):
            raise JaxvecError("This state is split across devices. Give `step` pmap's axis name.")
        with self.traces():
            state, metrics = step(
                learner.model, learner.structure, learner.rule, state, batch, True, axis_name
            )
        loss, weight = sharding.total((metrics.loss, metrics.weight), axis_name)
        return state, loss / jnp.maximum(weight, 1e-30)

    def params(self, state: State) -> Params:
        """The parameters in a state, which may be split across devices.

        Returns:
          The pytree of the model's `init`, with NumPy arrays in place of the tables too.
        """
        structure, dense = self.learner.structure, jax.tree.map(np.asarray, state.dense)
        tables = {name: np.asarray(table.values) for name, table in state.tables.items()}
        if any(values.ndim == 3 for values in tables.values()):  # They are split across devices.
            tables = {name: np.hstack(list(parts)) for name, parts in tables.items()}
            dense = {name: copies[0] for name, copies in dense.items()}
        tables = {n: np.ascontiguousarray(x[:, : structure.width(n)]) for n, x in tables.items()}
        return structure.plain(tables, dense)

    def vectors(self, state: State, history: Sequence[dict[str, Any]] = ()) -> Vectors:
        """The word vectors in a state, as `train` returns them.

        Args:
          state: from `init` or `step`.
          history: rows of metrics, for `vectors.history`.
        """
        params = self.params(state)
        with self.traces(), devices.on_host():
            matrix = np.asarray(self.model.vectors(params), np.float32)
            result = Result(matrix, self.model.arrays(params))
        return results.make_vectors(self.run, self.source, result, history, params)


_chunk = jax.jit(Chunk.of, static_argnames="on_cpu")
