"""From the varied flags to the distinct settings that they mean."""

import math
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from jaxvec import models
from jaxvec._io import objects
from jaxvec.config import loading, user_losses
from jaxvec.config.run import OptimizerOptions
from jaxvec.config.runtime import RUNTIME, ScoreOptions
from jaxvec.config.tools import LoadOptions
from jaxvec.downstream import sentences
from jaxvec.errors import JaxvecError
from jaxvec.runs.config import Config, unknown
from jaxvec.sweeps.store import SCORING

SHARING = ["devices", "parallel"]  # These change a result, though a run may resume on others.
_MOST_POINTS = 10_000


class Point(NamedTuple):
    corpus: Any
    options: dict[str, Any]  # For `train`: those that were given and apply.
    scoring: dict[str, Any]
    config: Config
    random: bool  # Whether the vectors depend on the seed.


def points(
    fixed: Mapping[str, Any], vary: Mapping[str, Any], seeds: int, probed: bool = False
) -> list[Point]:
    """Every combination, with the seeds last. `fixed` or `vary` holds the `corpus`."""
    axes = _axes(fixed, vary, seeds)
    if (count := math.prod(map(len, axes.values()))) > _MOST_POINTS:
        raise JaxvecError(f"This grid has {count:,} trials, over the limit of {_MOST_POINTS:,}.")
    combined = [{**fixed, **dict(zip(axes, each, strict=True))} for each in product(*axes.values())]
    found = [_point(each, axes["seed"][0], probed) for each in combined]
    used = {"corpus", "seed", *SCORING, *(name for point in found for name in point.options)}
    if unused := [name for name in combined[0] if name not in used]:
        known = {name for point in found for name in point.config.applicable()}
        losses = (
            Config.added_groups(found[0].config.prototype, each.get("loss")) for each in combined
        )
        unknown(
            unused, [*Config.declared(), *known, *(n for _, own in losses for n in own.names())]
        )
        advice = user_losses.advice(each.config.model.loss for each in found)
        raise JaxvecError(f"--{unused[0]} applies to no trial of this sweep. {advice}")
    return found


def _axes(fixed: Mapping[str, Any], vary: Mapping[str, Any], seeds: int) -> dict[str, list]:
    axes = {}
    for name, values in vary.items():
        if name in fixed:
            raise JaxvecError(f"--{name} is both given and varied. Leave one out.")
        if name in RUNTIME and name not in SCORING + SHARING:
            raise JaxvecError(f"--{name} does not change a result, so it cannot be varied.")
        listed = isinstance(values, Iterable) and not isinstance(values, str)
        axes[name] = (
            list(objects.items(values, f"a list of values for {name}", True)) if listed else []
        )
        if not axes[name]:
            raise JaxvecError(f"Give a list of values to vary {name} over, not {values!r:.60}.")
    if "seed" in axes and seeds > 1:
        raise JaxvecError("Give --seeds or vary the seed, not both.")
    first = OptimizerOptions(seed=fixed.get("seed", 0)).seed
    chosen = axes.pop("seed", list(range(first, first + seeds)))
    return {**axes, "seed": chosen}


def _point(given: dict[str, Any], first_seed: int, probed: bool) -> Point:
    """Leaves out what does not apply, so that points that mean the same become equal."""
    given = dict(given)
    corpus, scoring = given.pop("corpus"), {n: given.pop(n) for n in SCORING if n in given}
    LoadOptions(table=scoring.get("table"))
    ScoreOptions(**{name: value for name, value in scoring.items() if name != "table"})
    sentences.refuse_unknown_encoder(scoring.get("encoder"))

    # A flag that the model ignores must not decide whether others apply, so those go first.
    blank = Config.of({"model": given.get("model")})
    possible = {name: value for name, value in given.items() if blank.may_apply(name)}
    if loading.is_built_in(possible.get("loss"), set(user_losses.BUILT_IN) - {blank.model.loss}):
        del possible["loss"]  # It is another model's.
    applicable = Config.of(possible, lenient=True).applicable().keys() & possible.keys()
    loss = given.get("loss") if "loss" in applicable else None
    kept = {*applicable, *Config.added_groups(blank.prototype, loss)[1].names()}
    options = {name: value for name, value in given.items() if name in kept}
    config = Config.of(options)
    if not (random := config.prototype.trained or bool(config.window.sample)) and not probed:
        config = Config.of(options := options | {"seed": first_seed})
    if config.hosts.several:
        raise JaxvecError("A trial runs on one host. Share a sweep between hosts with --shard.")
    return Point(corpus, options, _usable(scoring, config), config, random)


def _usable(scoring: dict[str, Any], config: Config) -> dict[str, Any]:
    flags, encoder = config.applicable(), scoring.get("encoder")
    inapplicable = {
        "table": config.paired or not config.prototype.configured(flags).has_contexts,
        "encoder": encoder != flags["model"]
        if encoder in models.WITH_ENCODERS
        else encoder == "sif" and "dim" not in flags,  # Only sparse vectors have no --dim.
    }
    return {name: value for name, value in scoring.items() if not inapplicable.get(name)}
