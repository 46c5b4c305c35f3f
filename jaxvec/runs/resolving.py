"""Chooses a run's unset options, and builds its model, starting parameters and learner."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxvec import losses
from jaxvec.data.datasets import Dataset
from jaxvec.errors import JaxvecError
from jaxvec.models import automatic
from jaxvec.models.model import Model
from jaxvec.runs import hardware, model_checks, plug_checks, plugs, shortcuts
from jaxvec.runs.config import Config
from jaxvec.runs.made_up import Leaves
from jaxvec.training.learner import Learner, Static
from jaxvec.training.params import Params, Structure, Table, is_table

_MOST_DRAWN_TWICE = 2**25  # Parameters. To check that more of them repeat would take seconds.
_LANES = 8  # A CPU scores whole registers a third faster.


def resolve(given: Config, data: Dataset) -> tuple[Config, Learner, Leaves]:
    """The config with every automatic option filled in, the learner, and the starting parameters.

    A user's code is checked too.
    """
    sizes = configured(given).step_sizes(data, given.applicable())
    words, contexts = len(data.vocabulary.words), len(data.vocabulary.contexts.words)
    entries = (words + contexts + sizes.more_rows) * given.model.dim
    config, learner, start = _resolved(given, data, sizes, entries)
    if given.is_users("model"):  # Only now is it known how large it is, and what it needs.
        real_entries = sum(map(math.prod, learner.structure.shapes))
        cuts_windows = config.applicable().get("halo") is False and given.optimizer.halo is None
        if cuts_windows and not shortcuts.is_linear_in_weights(learner, data, start):
            config, learner, start = _resolved(given.replace(halo=True), data, sizes, real_entries)
        elif real_entries > 1.1 * entries:
            config, learner, start = _resolved(given, data, sizes, real_entries)
        if real_entries <= _MOST_DRAWN_TWICE:
            again = initial_params(learner.model, config, data)
            _refuse_unrepeatable(start, again, learner.structure)
    plug_checks.check(config, learner, start[1])
    if config.is_users("model") or callable(config.plug("sampler")):
        model_checks.check(learner, data, start)
    return config, learner, start


def _resolved(
    config: Config, data: Dataset, sizes: automatic.StepSizes, entries: int
) -> tuple[Config, Learner, Leaves]:
    """For a model with this many `entries` in its parameters."""
    amounts = entries, data.items_read, data.items_trained
    config = hardware.with_sizes(config.fill(**sizes.flags), *amounts, sizes.replicas, sizes.exact)
    if callable(config.plug("optimizer")) and config.optimizer.learning_rate is None:
        raise JaxvecError("This --optimizer is a function of the rate. Give --learning_rate too.")
    chosen = configured(config).automatic(data, config.applicable())
    dense_rate = chosen.pop("dense_learning_rate", None)
    config = config.fill(**chosen)

    model = configured(config)
    constants = model.setup(data)
    params = initial_params(model.with_constants(constants), config, data)
    structure = Structure.of(params)
    tables, dense = structure.split(params)
    if dense:
        dense_rate = dense_rate or automatic.dense_rate(dense, data, config.applicable())
        config = plugs.with_dense_optimizer(config, dense_rate)
    elif config.optimizer.dense_optimizer or config.optimizer.dense_learning_rate:
        raise JaxvecError(
            "This model has only tables, so --dense_optimizer and --dense_learning_rate do not "
            "apply. Leave them out."
        )
    static = Static(model) if config.has_user_code else Static(model, key=model)
    batcher = plugs.batcher(config, data)
    learner = Learner(static, constants, structure, batcher, plugs.update_rule(config, structure))
    own_negatives = automatic.has_own_negatives(config.applicable())
    if own_negatives and not model.draws_negatives and type(data) is Dataset:
        learner = _with_own_negatives(config, learner, data, (tables, dense))
    return config, learner, (tables, dense)


def _with_own_negatives(config: Config, learner: Learner, data: Dataset, start: Leaves) -> Learner:
    """Gives each prediction of a user's model on windows its own negatives."""
    linear = shortcuts.is_linear_in_weights(learner, data, start)
    on_pairs = learner.replace(batcher=plugs.batcher(config, data, split_windows=True))
    if linear and shortcuts.is_linear_in_weights(on_pairs, data, start):  # It reads no offsets.
        return on_pairs
    if config.optimizer.tile_size != 1:
        raise JaxvecError(
            "This model scores whole windows, and the centers of a tile would share their "
            "negatives. Leave --tile_size out."
        )
    return learner.replace(batcher=learner.batcher.replace(one_prediction=not linear))


def configured(config: Config) -> Model:
    """The run's model, with the values of its flags."""
    flags, model = config.applicable(), config.prototype
    assert isinstance(model, Model)
    if "loss" in flags:
        flags["loss_function"] = config.user_loss or getattr(losses, flags["loss"])
    return model.configured(flags)


def initial_params(model: Any, config: Config, data: Dataset) -> Params:
    key = jax.random.key(config.optimizer.seed)
    return _as_floats(model.init(key, data.vocabulary, config.model.dim))


def _as_floats(params: Params) -> Params:
    """What `init` gave, as float32 NumPy arrays."""

    def converted(path: Any, leaf: Any) -> Any:
        values = np.asarray(leaf.values if is_table(leaf) else leaf)
        name = jax.tree_util.keystr(path, simple=True, separator=".")
        if not jnp.issubdtype(values.dtype, jnp.floating):
            raise JaxvecError(
                f"The parameter {name!r} must be an array of floats, not of {values.dtype}. Keep "
                "what is not trained in a field of the model, or return it from `setup`."
            )
        if is_table(leaf) and not (values.ndim and values.size):
            raise JaxvecError(f"The table {name!r} must have rows, and has shape {values.shape}.")
        values = values.astype(np.float32, copy=False)
        return Table(values) if is_table(leaf) else values

    params = jax.tree.map_with_path(converted, params, is_leaf=is_table)
    if not Structure.of(params).tables:
        raise JaxvecError("The model's `init` gives no table. Wrap its embeddings in jaxvec.Table.")
    return params


def _refuse_unrepeatable(start: Leaves, again: Params, structure: Structure) -> None:
    pairs = zip(jax.tree.leaves(start), jax.tree.leaves(structure.split(again)), strict=True)
    if not all(np.array_equal(a, b) or np.isnan(a).any() for a, b in pairs):
        raise JaxvecError(
            "The model's `init` gives other parameters each time, so a run could be neither "
            "repeated nor resumed. Draw with jax.random from its `key`."
        )


def padding(config: Config, learner: Learner, data: Dataset, start: Leaves) -> dict[str, int]:
    """The columns of zeros that each table gets on a device that holds it whole."""
    structure, dim, kind = learner.structure, config.model.dim, type(config.prototype)
    if config.runtime.parallel != "replicas" or not dim % _LANES:
        return {}
    wide = [name for name in sorted(structure.tables) if structure.shape(name)[1:] == (dim,)]
    # A user's subclass of a built-in model may do more with the rows than that does.
    attributes = vars(kind) if config.is_users("model") else dir(kind)
    if "ignores_zero_columns" in attributes:
        padded = configured(config).ignores_zero_columns
    else:
        padded = shortcuts.only_scores(learner, data, start, wide)
    return dict.fromkeys(wide if padded else (), -dim % _LANES)
