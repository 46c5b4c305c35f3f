"""A trained model with its data and its step. `train` runs one, and so can a loop of your own."""

import functools
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxvec import losses
from jaxvec.config import loading
from jaxvec.config.runtime import HostOptions, WatchOptions
from jaxvec.data.batches import Batch
from jaxvec.data.blocks import Chunking
from jaxvec.data.randomness import fold_in
from jaxvec.data.text.corpus import Source
from jaxvec.errors import JaxvecError
from jaxvec.models import automatic
from jaxvec.models.base import Result
from jaxvec.models.model import Model
from jaxvec.runs import counts, hardware, model_checks, plug_checks, plugs, results
from jaxvec.runs.config import Config
from jaxvec.runs.reading import Run
from jaxvec.training import compiling, devices, sharding
from jaxvec.training.learner import Chunk, Learner, Static, own_share
from jaxvec.training.params import Params, Structure
from jaxvec.training.step import State, besides_tables, step, with_scratch
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors

_LANES = 8  # A CPU scores whole registers a third faster.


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
        self.source, self.run = source, run
        self.data = plugs.dataset(config, counts.if_needed(config, source))
        self._traces_key = object() if config.has_user_code else None
        with self.traces(), devices.on_host():
            self._resolve(config)
            if config.is_users("model"):  # Only now is it known how large it is, and what it needs.
                entries = sum(map(np.prod, self.learner.structure.shapes))
                halo = self.options.get("halo") is False and config.optimizer.halo is None
                if halo and not model_checks.is_linear_in_weights(
                    self.learner, self.data, self._start
                ):
                    self._resolve(config.replace(halo=True), entries)
                elif entries > 1.1 * self._entries:
                    self._resolve(config, entries)
            self.padding = self._padding()
            plug_checks.check(self.config, self.learner)
            if config.is_users("model") or callable(config.plug("sampler")):
                model_checks.check(self.learner, self.data, self._start)

    def _resolve(self, config: Config, entries: float = 0) -> None:
        """Chooses the unset options, and builds the model, its starting parameters and its step."""
        data, dim = self.data, config.model.dim
        sizes = _configured(config).step_sizes(data, config.applicable())
        words, contexts = len(data.vocabulary.words), len(data.vocabulary.contexts.words)
        self._entries = entries or (words + contexts + sizes.more_rows) * dim
        config = hardware.with_sizes(
            config.fill(**sizes.flags),
            self._entries,
            data.items_read,
            data.items_trained,
            *sizes[:2],
        )
        chosen = _configured(config).automatic(data, config.applicable())
        dense_rate = chosen.pop("dense_learning_rate", None)
        if callable(config.plug("optimizer")) and config.optimizer.learning_rate is None:
            raise JaxvecError(
                "This --optimizer is a function of the rate. Give --learning_rate too."
            )
        config = config.fill(**chosen)
        model = _configured(config)
        self.model = model.with_constants(model.setup(data))
        params = self.initial_params(config.optimizer.seed)
        structure = Structure.of(params)
        self._start: Any = structure.split(params)
        if dense := self._start[1]:
            dense_rate = dense_rate or automatic.dense_rate(dense, data, config.applicable())
            config = plugs.with_dense_optimizer(config, dense_rate)
        self.run = self.run._replace(config=config)
        self.learner = Learner(
            Static(model) if config.has_user_code else Static(model, model),
            self.model.constants,
            structure,
            plugs.batcher(config, data),
            plugs.update_rule(config, structure),
        )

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

    def _padding(self) -> dict[str, int]:
        """The columns of zeros that each table gets on a device that holds it whole."""
        structure, dim = self.learner.structure, self.config.model.dim
        wide = [name for name in sorted(structure.tables) if structure.shape(name)[1:] == (dim,)]
        if self.config.runtime.parallel != "replicas" or not dim % _LANES:
            return {}
        # A user's subclass of a built-in model may do more with the rows than that does.
        padded = (
            vars(type(self.model)).get("ignores_zero_columns")
            if self.config.is_users("model")
            else self.model.ignores_zero_columns
        )
        if padded is None:
            padded = model_checks.only_scores(self.learner, self.data, self._start, wide)
        return dict.fromkeys(wide if padded else (), -dim % _LANES)

    def initial_params(self, seed: int) -> Params:
        """What the model's `init` gives for this seed, on the host."""
        with self.traces(), devices.on_host():
            vocabulary, dim = self.data.vocabulary, self.config.model.dim
            return model_checks.on_host(self.model.init(jax.random.key(seed), vocabulary, dim))

    def initial_state(self) -> State:
        """On the host, with any vectors from --init_from."""
        structure, seed = self.learner.structure, self.config.optimizer.seed
        (tables, dense), self._start = (
            self._start or structure.split(self.initial_params(seed)),
            None,
        )
        if pretrained := self.run.pretrained:
            tables = {
                name: np.require(values, requirements=["C", "W"]) for name, values in tables.items()
            }
            rows, arrays = pretrained.known(
                self.data.vocabulary.words, self.options.get("add_context", False)
            )
            self.model.start_from(structure.plain(tables, dense), rows, arrays)
        with devices.on_host():
            return self.learner.rule.init(tables, dense)

    def chunking(self, source: Any = None) -> Chunking:
        """The training data in chunks of one round, or else the held-out `source`."""
        options, source = self.config.optimizer, self.data.source if source is None else source
        assert options.round_size
        return self.data.chunking(
            source, options.tile_size or 1, options.round_size, self.run.output
        )

    def init(self, devices: int | None = None) -> State:
        """The state at the start: the parameters and the optimisers' state, as a pytree.

        Args:
          devices: for `pmap`, how many devices the tables are split across by column. Every array
            then has a leading axis of this length.
        """
        state = self.initial_state()

        def held(name: str, array: np.ndarray) -> np.ndarray:
            if devices:
                return np.stack([sharding.part(array, index, devices) for index in range(devices)])
            return (
                np.pad(array, [(0, 0), (0, self.padding.get(name, 0))])
                if array.ndim == 2
                else array
            )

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
        chunking, options, learner = (
            self.chunking(),
            self.config.optimizer,
            jax.device_put(self.learner),
        )
        rounds = np.int32(options.epochs * chunking.chunks)
        every = (data for e in range(options.epochs) for data in chunking.epoch(options.seed, e))
        for index, data in enumerate(every):
            yield _chunk(learner, data, options.seed, np.int32(index), rounds, devices.on_cpu())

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
        with self.traces():
            state, metrics = step(
                learner.model, learner.structure, learner.rule, state, batch, True, axis_name
            )
        loss, weight, _ = sharding.total(metrics, axis_name)
        return state, loss / jnp.maximum(weight, 1e-30)

    def params(self, state: State) -> Params:
        """The parameters in a state, on the host, with plain arrays in place of the tables."""
        structure, dense = self.learner.structure, jax.tree.map(np.asarray, state.dense)
        tables = {name: np.asarray(table.values) for name, table in state.tables.items()}
        if any(values.ndim == 3 for values in tables.values()):  # They are split across devices.
            tables = {name: np.hstack(list(parts)) for name, parts in tables.items()}
            dense = {name: copies[0] for name, copies in dense.items()}
        tables = {n: np.ascontiguousarray(x[:, : structure.width(n)]) for n, x in tables.items()}
        return structure.plain(tables, dense)

    def vectors(self, state: State, history: Any = ()) -> Vectors:
        """The word vectors in a state, as `train` returns them."""
        params = self.params(state)
        with devices.on_host():
            matrix = np.asarray(self.model.vectors(params), np.float32)
            result = Result(matrix, self.model.arrays(params))
        return results.make_vectors(self.run, self.source, result, history, params)


def _configured(config: Config) -> Model:
    flags, model = config.applicable(), config.prototype
    assert isinstance(model, Model)
    if "loss" in flags:
        flags["loss_function"] = config.user_loss or getattr(losses, flags["loss"])
    return model.configured(flags)


@functools.partial(jax.jit, static_argnums=5)
def _chunk(
    learner: Learner, data: Array, seed: int, index: Any, rounds: Any, on_cpu: bool
) -> Chunk:
    return Chunk.of(learner, data, fold_in(fold_in(seed, index), 0), index, rounds, on_cpu)
