"""A run's options together: jaxvec's, its model's and its loss's, and which of them apply."""

import dataclasses
import functools
import inspect
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jaxvec import models
from jaxvec.config import loading, user_losses
from jaxvec.config.options import Options, options_class, refuse_unknown
from jaxvec.config.run import (
    DENSE_OPTIMIZERS,
    OPTIMIZERS,
    PAIRED,
    SAMPLERS,
    CorpusOptions,
    ModelOptions,
    NoiseOptions,
    OptimizerOptions,
    WindowOptions,
)
from jaxvec.config.runtime import CacheOptions, HostOptions, RuntimeOptions, WatchOptions
from jaxvec.config.user_losses import Bound
from jaxvec.errors import JaxvecError
from jaxvec.models.base import BaseModel

# A model or a loss cannot give these names to flags of its own.
_COMMANDS_FLAGS = {
    *("corpus", "cooccurrence", "vocab", "workdir"),
    *("vary", "seeds", "workers", "shard", "table", "json", "probe"),
}
_KINDS_OF_DATA = "windows", "pairs", "cooccurrence", "documents", "sentences"
_METHODS = {
    "init": ("key", "vocabulary", "dim"),
    "loss": ("params", "batch"),
    "vectors": ("params",),
    "project": ("name", "rows"),
    "setup": ("data",),
    "prepare": ("batch",),
}
# The flags that take a user's code, with the names that are built in.
PLUGS: dict[str, Collection[str]] = {
    "model": models.BUILT_IN,
    "loss": user_losses.BUILT_IN,
    "optimizer": OPTIMIZERS,
    "dense_optimizer": DENSE_OPTIMIZERS,
    "sampler": SAMPLERS,
    "callback": (),
}


@dataclass(frozen=True)
class Config:
    """All the options of a run. One that is None is chosen once the corpus is known."""

    corpus: CorpusOptions
    window: WindowOptions
    model: ModelOptions
    noise: NoiseOptions
    optimizer: OptimizerOptions
    runtime: RuntimeOptions
    hosts: HostOptions
    watch: WatchOptions
    cache: CacheOptions
    model_options: Options  # The model's fields that are no flags of jaxvec.
    loss_options: Options
    prototype: BaseModel  # The model, before it has got the values of the flags.

    @classmethod
    def groups(cls) -> dict[str, Any]:
        """The groups of options that all models share."""
        return {field.name: field.type for field in dataclasses.fields(cls)[:-3]}

    @classmethod
    def declared(cls) -> dict[str, dataclasses.Field]:
        return {f.name: f for group in cls.groups().values() for f in dataclasses.fields(group)}

    @classmethod
    def added_groups(cls, model: BaseModel, loss: object) -> tuple[type[Options], type[Options]]:
        """The options that this model and this loss bring."""
        fields = {n: each for n, each in model.declared().items() if n not in cls.declared()}
        if taken := sorted(fields.keys() & _COMMANDS_FLAGS):
            raise JaxvecError(f"--{taken[0]} is a flag of jaxvec. Rename that field of your model.")
        others = cls.declared().keys() | fields.keys() | _COMMANDS_FLAGS
        return options_class(fields), user_losses.declare_options(loss, others)

    @classmethod
    def of(cls, given: Mapping[str, Any], lenient: bool = False) -> "Config":
        """Refuses an option that is unknown, out of range or, unless `lenient`, inapplicable."""
        given = {
            **given,
            "model": name if (name := given.get("model")) is not None else models.DEFAULT,
        }
        prototype = model_named(given["model"])
        groups: Any = *cls.groups().values(), *cls.added_groups(prototype, given.get("loss"))
        config = cls(*(group() for group in groups), prototype)  # type: ignore[call-arg]
        config = config.replace(model=given["model"], loss=given.get("loss") or config.model.loss)
        advice = user_losses.advice([config.model.loss])
        if others := unknown(given, config._values):
            raise JaxvecError(
                f"--{others[0]} does not apply with {config._setting('model')}. {advice}"
            )

        fields = {n: x for n, x in prototype.field_values().items() if n in cls.declared()}
        defaults = prototype.flag_defaults()
        refuse_unknown(defaults, list(config._values))
        defaults |= {name: value for name, value in fields.items() if value is not None}
        config = config.replace(
            **given | {n: x for n, x in defaults.items() if given.get(n) is None}
        )
        for name in PLUGS:
            config.plug(name)
        if not lenient:
            config._refuse_inapplicable(given, defaults.get("loss", ModelOptions().loss), advice)
        return config

    def _refuse_inapplicable(self, given: Mapping[str, Any], own_loss: str, advice: str) -> None:
        excluded = {field.name: self._excluded_by(field) for field, _ in self._fields()}
        if names := [
            name for name, other in excluded.items() if other and given.get(name) is not None
        ]:
            setting = self._setting(str(excluded[names[0]]))
            raise JaxvecError(f"--{names[0]} does not apply with {setting}. {advice}")
        if not self.is_users("loss") and self.model.loss != own_loss:
            raise JaxvecError(
                f"--loss={self.model.loss} does not apply with {self._setting('model')}."
            )
        if self.paired and not self.prototype.takes_pairs:
            raise JaxvecError(
                f"--context={self.window.context} is for training on pairs, which "
                f"{self._setting('model')} cannot do."
            )

    @property
    def paired(self) -> bool:
        """Whether (word, context) pairs take the place of windows."""
        return self.window.context in PAIRED

    def plug(self, name: str) -> Any:
        """The user's object that a flag holds or names, or else its built-in name."""
        return loading.loaded(name, self._values[name], PLUGS[name])

    def is_users(self, name: str) -> bool:
        """Whether a flag holds a user's code or object."""
        value = self._values[name]
        return value is not None and not loading.is_built_in(value, PLUGS[name])

    @property
    def plugs(self) -> list[Any]:
        """The values of all flags that may name a user's file."""
        return [self._values[name] for name in PLUGS]

    @property
    def has_user_code(self) -> bool:
        """Whether training itself runs any."""
        own = any(self.is_users(name) for name in PLUGS if name != "callback")
        return own or callable(self.optimizer.schedule)

    @property
    def user_loss(self) -> Bound | None:
        if not self.is_users("loss"):
            return None
        return Bound(self.plug("loss"), dataclasses.asdict(self.loss_options))

    def replace(self, **values: Any) -> "Config":
        def updated(group: Options) -> Options:
            own = {name: values[name] for name in group.names() if name in values}
            return dataclasses.replace(group, **own) if own else group

        return Config(*map(updated, self._groups()), self.prototype)  # type: ignore[call-arg, arg-type]

    def fill(self, **chosen: Any) -> "Config":
        """Sets those of the `chosen` options that apply and are None."""
        unset = {name for name, value in self.applicable().items() if value is None}
        return self.replace(**{name: value for name, value in chosen.items() if name in unset})

    def applicable(self) -> dict[str, Any]:
        """The options that apply to this run, by name."""
        return {
            field.name: value for field, value in self._fields() if not self._excluded_by(field)
        }

    def may_apply(self, name: str) -> bool:
        """Whether the option means something to this model, under some values of the others."""
        return any(f.name == name and self._excluded_by(f) != "model" for f, _ in self._fields())

    def _groups(self) -> list[Options]:
        return [getattr(self, field.name) for field in dataclasses.fields(self)[:-1]]

    def _fields(self) -> Iterator[tuple[dataclasses.Field, Any]]:
        for group in self._groups():
            yield from ((field, getattr(group, field.name)) for field in dataclasses.fields(group))

    def _excluded_by(self, field: dataclasses.Field) -> str | None:
        """The flag, if any, under whose value `field` means nothing."""
        model, asked_by = self.prototype, field.metadata["asked_by"]
        if field.name in model.unused or (asked_by and asked_by not in model.field_values()):
            return "model"
        conditions = {**field.metadata["only"], **model.only.get(field.name, {})}
        if any(
            getattr(model, n) not in conditions.pop(n)
            for n in ("data", "trained")
            if n in conditions
        ):
            return "model"
        for name, allowed in conditions.items():
            if (
                not isinstance(value := self._values[name], str | int | float | None)
                or value not in allowed
            ):
                return name
        if field.name == "learning_rate" and hasattr(self.plug("optimizer"), "update"):
            return "optimizer"  # A transformation from optax has its rate in it.
        return None

    def _setting(self, name: str) -> str:
        value = self._values[name]
        return f"--{name}={value}" if isinstance(value, str | int | float) else f"your {name}"

    @functools.cached_property
    def _values(self) -> dict[str, Any]:
        return {field.name: value for field, value in self._fields()}


def model_named(value: object) -> BaseModel:
    """The model that the flag `model` holds or names."""
    if isinstance(found := loading.loaded("model", value, models.BUILT_IN), str):
        return models.built_in(found)
    kind = found if isinstance(found, type) else type(found)
    if not issubclass(kind, BaseModel):
        raise JaxvecError(
            f"--model must be a subclass of jaxvec.Model, and {kind.__name__} is none."
        )
    annotated = [n for n, x in inspect.get_annotations(kind).items() if "ClassVar" not in str(x)]
    if set(annotated) - {"data", *getattr(kind, "__dataclass_fields__", ())}:
        raise JaxvecError(f"Put @dataclasses.dataclass(frozen=True) above {kind.__name__}.")
    try:
        model = found() if found is kind else found
    except TypeError as error:
        raise JaxvecError(f"Give each field of {kind.__name__} a default: {error}.") from error
    fixed = {
        name
        for name in Config.declared()
        if type(getattr(model, name, None)) in (bool, int, float, str)
    }
    if loose := sorted(fixed - model.field_values().keys()):
        raise JaxvecError(
            f"{kind.__name__}.{loose[0]} is named like a flag, but is no dataclass field, so it "
            "would not get that flag's value. Annotate it with its type."
        )
    for name, parameters in _METHODS.items() if model.trained else ():
        loading.refuse_signature(
            getattr(model, name), f"{kind.__name__}.{name}, after self,", *parameters
        )
    if model.trained and model.data not in _KINDS_OF_DATA:
        raise JaxvecError(
            f"A model's data is one of {', '.join(_KINDS_OF_DATA)}, not {model.data!r}."
        )
    return model


def unknown(given: Collection[str], known: Collection[str]) -> list[str]:
    """The given options that only other built-in models have. Refuses those that none has."""
    if others := [name for name in given if name not in known]:
        refuse_unknown(dict.fromkeys(others), [*known, *built_in_options().names()])
    return others


def built_in_options() -> type[Options]:
    """The options that the built-in models bring. This imports them all."""
    every = (models.built_in(name).declared() for name in models.BUILT_IN)
    return options_class(
        {n: x for own in every for n, x in own.items() if n not in Config.declared()}
    )
