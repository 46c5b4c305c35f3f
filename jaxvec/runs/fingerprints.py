"""What a user's code computes, so that a workdir or a sweep never mixes two versions of it.

A digest of the traced program notices any change, but it also changes with the libraries that
trace it. So a run records the results on some made-up numbers too. Those decide, up to rounding,
once a library has been upgraded or the processor is another.
"""

import functools
import hashlib
import importlib.metadata
import math
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

import jax
import numpy as np
import xxhash
from jax import Array

from jaxvec import __version__
from jaxvec.models.model import Model
from jaxvec.optimizers import LazyOptax, OptaxOnLeaves
from jaxvec.runs import made_up, plug_checks, resolving
from jaxvec.runs.config import Config
from jaxvec.runs.plug_checks import LossSizes
from jaxvec.runs.record import processor
from jaxvec.runs.trainer import Trainer
from jaxvec.training import compiling, devices
from jaxvec.training.learner import Learner, Static

_TRACED_PLUGS = "model", "optimizer", "dense_optimizer", "sampler"
_NEUTRAL = {"seed": 0, "devices": 1, "parallel": "exact"}
_TOLERANCE = 1e-3


class _Summary(NamedTuple):
    """Stands for an array, which may be as large as a table."""

    digest: str
    size: float
    slack: float  # By which `size` may differ beyond rounding, as a share of it.

    @classmethod
    def of(cls, array: Any, drawn: bool = False) -> "_Summary":
        """If it is `drawn` at random, another JAX may draw other numbers for it."""
        flat = np.ravel(array)
        some = flat[:: 1 + len(flat) // 2**20]
        slack = 5 / math.sqrt(len(some)) if drawn and len(some) and np.ptp(some) else 0
        return cls(xxhash.xxh3_128_hexdigest(flat.data), _size(some), slack)


def _size(values: Any) -> float:
    return float(np.abs(values).sum(dtype=np.float64))


class Fingerprint:
    """The digests and samples of a run's user code.

    The digest of a loss and a schedule needs no corpus. For all else `trainer` is called.
    """

    def __init__(self, config: Config, trainer: Callable[[], Trainer]) -> None:
        self._config, self._trainer = config, functools.cache(trainer)
        schedule = config.optimizer.schedule
        self._loss, self._schedule = config.user_loss, schedule if callable(schedule) else None
        self._general_program = self._general() if self._loss or self._schedule else None

    @functools.cached_property
    def sha256(self) -> str:
        """It changes when what the code computes does, whatever its names and comments are."""
        parts = self._programs + [each.digest for each in self._arrays]
        return parts[0] if len(parts) == 1 else _digest("".join(parts).encode())

    @property
    def programs(self) -> tuple[str, ...]:
        """Digests of all that the step traces, without the arrays that a processor rounds."""
        return *self._programs, self.facts.get("loss_sha256", "")

    @functools.cached_property
    def _programs(self) -> list[str]:
        programs = [self._general_program, *(program for program, _ in self._plugs)]
        return [compiling.digest(each) for each in programs if each]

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
                function = self._function(None, sizes)
                values.append(plug_checks.run_now(function, *_made_up_scores(sizes)))
        sums = [*map(_size, jax.tree.leaves(values)), *(each.size for each in self._arrays)]
        return facts | {"functions_sample": [each if np.isfinite(each) else None for each in sums]}

    def matches(self, record: Mapping[str, Any]) -> bool | None:
        """Whether the recorded run had the same code. None if that cannot be told."""
        now = self.facts
        digests = [name for name in ("functions_sha256", "loss_sha256") if name in record]
        if digests and all(record[name] == now.get(name) for name in digests):
            return True
        if "functions_sample" in record:
            before, after = (np.array(each["functions_sample"], float) for each in (record, now))
            if is_traced_as_now(record) or before.shape != after.shape:
                return False
            tolerances = np.full(len(after), _TOLERANCE)
            tolerances[len(after) - len(self._arrays) :] += [each.slack for each in self._arrays]
            return bool(np.isclose(before, after, tolerances, 1e-9, equal_nan=True).all())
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
        for sizes in LossSizes(8, 4096), LossSizes(8, draws):
            with suppress(Exception):
                return self._program(self._schedule, sizes)
        return self._program(self._schedule, LossSizes(1, draws))

    def _program(self, schedule: Callable | None, sizes: LossSizes) -> jax.stages.Lowered:
        with compiling.fresh_traces(), devices.on_host():
            return jax.jit(self._function(schedule, sizes)).lower(*_made_up_scores(sizes))

    def _function(self, schedule: Callable | None, sizes: LossSizes) -> Callable:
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
    def _plugs(self) -> list[tuple[jax.stages.Lowered, Callable[[], Any]]]:
        """For the model with its sampler, and each optimiser: a program, and how to sample it."""
        if not any(map(self._config.is_users, _TRACED_PLUGS)):
            return []
        trainer, found = self._trainer(), list[tuple[jax.stages.Lowered, Callable[[], Any]]]()
        rule, structure = trainer.learner.rule, trainer.learner.structure
        optimizers = []
        if isinstance(own := rule.optimizer, LazyOptax):
            optimizers.append((own.optax, plug_checks.made_up_rows(own.optax, structure.tables)))
        if (
            trainer.config.is_users("dense_optimizer")
            or trainer.config.plug("dense_optimizer") == "same"
        ):
            optimizers.append(
                (rule.dense_optimizer, made_up.leaves(structure, with_tables=False)[1])
            )
        with trainer.traces(), devices.on_host():
            if self._learner:
                trial = made_up.Trial(self._learner, trainer.data)
                found.append((trial.program, lambda: trial.run(made_up.leaves(structure))))
            for optimizer, params in optimizers:
                program = compiling.lower(functools.partial(_optax_sample, optimizer), params)
                found.append((program, functools.partial(compiling.run_once, program, params)))
        return found

    @functools.cached_property
    def _learner(self) -> Learner | None:
        """The run's, if its model or its sampler is a user's, as it is for any seed and devices."""
        if not self._config.is_users("model") and not self._config.is_users("sampler"):
            return None
        trainer = self._trainer()
        with trainer.traces(), devices.on_host():
            model = resolving.configured(trainer.config.replace(**_NEUTRAL))
            return trainer.learner.replace(
                static_model=Static(model), constants=model.setup(trainer.data)
            )

    @functools.cached_property
    def _arrays(self) -> list[_Summary]:
        """Of what a user's model and sampler compute outside the step."""
        if not (learner := self._learner):
            return []
        trainer, structure, model = self._trainer(), learner.structure, cast(Model, learner.model)
        fixed = jax.tree.leaves((learner.constants, learner.batcher.sampler))
        summaries = list(map(_Summary.of, fixed))
        if not self._config.is_users("model"):
            return summaries
        with trainer.traces(), devices.on_host():
            summaries.append(
                _Summary.of(model.vectors(structure.plain(*made_up.leaves(structure))))
            )
            start = resolving.initial_params(
                model, trainer.config.replace(**_NEUTRAL), trainer.data
            )
        return summaries + [_Summary.of(each, drawn=True) for each in jax.tree.leaves(start)]


def is_traced_as_now(record: Mapping[str, Any]) -> bool:
    """Whether a run had today's libraries and processor, so that its digests can be compared."""
    return record.get("traced_with") == _versions()


def _optax_sample(optimizer: OptaxOnLeaves, params: dict[str, Array]) -> Any:
    later = plug_checks.later_directions(optimizer, params)
    return plug_checks.tried_optax(optimizer, params)[0], list(later.reshape(20, -1).sum(1))


def _made_up_scores(sizes: LossSizes) -> list[np.ndarray]:
    generator = np.random.RandomState(0)  # Stored runs depend on these draws, which never change.
    positive, negative, other = (generator.normal(0, 3, (2, 4, n)) for n in (*sizes[:2], sizes[0]))
    return [np.asarray(each, np.float32) for each in (positive, negative, abs(other), 0.75)]


def _digest(data: Any) -> str:
    return hashlib.sha256(data).hexdigest()


@functools.cache
def _versions() -> dict[str, str]:
    libraries = "jax", "jaxlib", "flax", "optax", "numpy"
    versions = {name: importlib.metadata.version(name) for name in libraries}
    machine = {
        "processor": processor(),
        "xla_flags": _digest(os.environ.get("XLA_FLAGS", "").encode())[:8],
    }
    return {"jaxvec": __version__, **versions, **machine}
