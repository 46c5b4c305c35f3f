"""What a user's code computes, so that a workdir or a sweep never mixes two versions of it.

A digest of the traced program notices any change, but it also changes with the libraries that
trace it. So a run records the results on some made-up numbers too. Those decide, up to rounding,
once a library has been upgraded.
"""

import functools
import hashlib
import importlib.metadata
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import jax
import numpy as np
from jax import Array

from jaxvec import __version__
from jaxvec.optimizers import LazyOptax
from jaxvec.runs import model_checks, plug_checks
from jaxvec.runs.config import Config
from jaxvec.runs.plug_checks import Sizes
from jaxvec.runs.trainer import Trainer
from jaxvec.training import compiling, devices

_TRACED_PLUGS = "model", "optimizer", "dense_optimizer", "sampler"


class Fingerprint:
    """Of a run's user code. `trainer` is called only if that is more than a loss and a schedule."""

    def __init__(self, config: Config, trainer: Callable[[], Trainer]) -> None:
        self._config, self._trainer = config, functools.cache(trainer)
        schedule = config.optimizer.schedule
        self._loss, self._schedule = config.user_loss, schedule if callable(schedule) else None
        self._general_program = self._general() if self._loss or self._schedule else None

    @functools.cached_property
    def sha256(self) -> str:
        """It changes when what the code computes does, whatever its names and comments are."""
        with compiling.fresh_traces(), devices.on_host():
            parts = [compiling.digest(self._general_program)] if self._general_program else []
            if any(map(self._config.is_users, _TRACED_PLUGS)):
                parts += [each for each, _ in self._plugs]
        return parts[0] if len(parts) == 1 else _digest("".join(parts).encode())

    @functools.cached_property
    def facts(self) -> dict[str, Any]:
        """For the record."""
        facts: dict[str, Any] = {"functions_sha256": self.sha256, "traced_with": _versions()}
        with compiling.fresh_traces(), devices.on_host():
            values = [sample() for _, sample in self._plugs]
            if self._schedule:
                values.append(plug_checks.schedule_values(self._schedule, np.linspace(0, 1, 11)))
            if self._loss:  # It may branch on the run's own numbers of negatives.
                sizes = plug_checks.loss_sizes(self._trainer().config)
                facts["loss_sha256"] = compiling.digest(self._program(None, sizes))
                values.append(
                    plug_checks.run_once(self._function(None, sizes), *_made_up_scores(sizes))
                )
        sums = [float(np.abs(each).sum(dtype=np.float64)) for each in jax.tree.leaves(values)]
        return facts | {"functions_sample": [each if np.isfinite(each) else None for each in sums]}

    def matches(self, record: Mapping[str, Any]) -> bool | None:
        """Whether the recorded run had the same code. None if that cannot be told."""
        now = self.facts
        digests = [name for name in ("functions_sha256", "loss_sha256") if name in record]
        if digests and all(record[name] == now.get(name) for name in digests):
            return True
        if "functions_sample" in record:
            before, after = (np.array(each["functions_sample"], float) for each in (record, now))
            alike = before.shape == after.shape and np.allclose(before, after, 1e-3, 1e-9, True)
            return bool(alike) and not is_traced_as_now(record)
        # Before format 6 there was only a digest, of a program with another gradient of logaddexp.
        first = [*record.get("earlier_runtimes", []), record.get("runtime", {})][0]
        comparable = first.get("versions", {}).get("jax") == jax.__version__
        text = self._general_program.as_text() if self._general_program else ""
        if digests and comparable and "log_plus_one" not in text:
            return False
        return None

    def _general(self) -> jax.stages.Lowered:
        """The loss and the schedule at sizes that suit most, or else at the run's own."""
        if self._schedule:
            plug_checks.schedule_values(self._schedule, np.zeros(1))
        draws = self._config.noise.shared_negatives or 16
        for sizes in Sizes(8, 4096), Sizes(8, draws):
            with suppress(Exception):
                return self._program(self._schedule, sizes)
        return self._program(self._schedule, Sizes(1, draws))

    def _program(self, schedule: Callable | None, sizes: Sizes) -> jax.stages.Lowered:
        with compiling.fresh_traces(), devices.on_host():
            return jax.jit(self._function(schedule, sizes)).lower(*_made_up_scores(sizes))

    def _function(self, schedule: Callable | None, sizes: Sizes) -> Callable:
        loss, on_counts = self._loss, self._config.prototype.data == "cooccurrence"

        def traced(positive: Array, negative: Array, other: Array, number: Array) -> Any:
            def total(positive: Array, negative: Array) -> Array:
                assert loss
                arguments = positive, negative, other, number
                return plug_checks.tried_loss(loss, on_counts, sizes.negatives, *arguments).sum()

            learned = loss and jax.value_and_grad(total, (0, 1))(positive, negative)
            return learned, schedule and schedule(number)

        return traced

    @functools.cached_property
    def _plugs(self) -> list[tuple[str, Callable[[], Any]]]:
        """For the model, the sampler and the optimisers: a digest, and a function for a sample."""
        config, found = self._config, []
        if not any(map(config.is_users, _TRACED_PLUGS)):
            return []
        trainer = self._trainer()
        learner, structure = trainer.learner, trainer.learner.structure
        if config.is_users("model") or config.is_users("sampler"):
            with trainer.traces():
                found.append(self._model_part(trainer))
        trials = []
        if isinstance(own := learner.rule.optimizer, LazyOptax):
            trials.append((own.optax, plug_checks.made_up_rows(own.optax, structure.tables)))
        if (
            trainer.config.is_users("dense_optimizer")
            or trainer.options.get("dense_optimizer") == "same"
        ):
            trials.append((learner.rule.dense_optimizer, model_checks.made_up_leaves(structure)[1]))
        for optimizer, params in trials:
            program = compiling.lower(functools.partial(_optax_directions, optimizer), params)
            found.append(
                (compiling.digest(program), functools.partial(compiling.run_once, program, params))
            )
        return found

    def _model_part(self, trainer: Trainer) -> tuple[str, Callable[[], Any]]:
        learner, structure = trainer.learner, trainer.learner.structure
        leaves = model_checks.made_up_leaves(structure)
        program, run = model_checks.program(learner, trainer.data, leaves)
        vectors = np.asarray(trainer.model.vectors(structure.plain(*leaves)))[:1024]
        constants = jax.tree.leaves((learner.constants, learner.batcher.sampler))
        arrays = [vectors, *constants, *jax.tree.leaves(trainer.initial_params(seed=0))]
        parts = [
            compiling.digest(program),
            *(_digest(np.ascontiguousarray(x).data) for x in arrays),
        ]
        return _digest("".join(parts).encode()), lambda: (run(leaves), vectors, constants)


def is_traced_as_now(record: Mapping[str, Any]) -> bool:
    """Whether a recorded run had today's libraries, so that its digests can be compared."""
    return record.get("traced_with") == _versions()


def _optax_directions(optimizer: Any, params: Any) -> Any:
    return plug_checks.tried_optax(optimizer, params)[0]


def _made_up_scores(sizes: Sizes) -> list[np.ndarray]:
    generator = np.random.RandomState(0)  # Stored runs depend on these draws, which never change.
    positive, negative, other = (generator.normal(0, 3, (2, 4, n)) for n in (*sizes[:2], sizes[0]))
    return [np.asarray(each, np.float32) for each in (positive, negative, abs(other), 0.75)]


def _digest(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()


@functools.cache
def _versions() -> dict[str, str]:
    libraries = "jax", "jaxlib", "flax", "optax", "numpy"
    return {"jaxvec": __version__} | {name: importlib.metadata.version(name) for name in libraries}
