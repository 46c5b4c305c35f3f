"""A run's options together: its model's defaults, and which options apply. Imports no JAX."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from jaxvec.config import user_losses
from jaxvec.config.options import Options, refuse_unknown
from jaxvec.config.run import (
    PAIRED,
    CorpusOptions,
    FactorOptions,
    GloveOptions,
    ModelOptions,
    NoiseOptions,
    OptimizerOptions,
    SubwordOptions,
    ThoughtOptions,
    WindowOptions,
)
from jaxvec.config.runtime import CacheOptions, HostOptions, RuntimeOptions, WatchOptions
from jaxvec.errors import JaxvecError

# A loss cannot give these names to flags of its own either.
_OTHER_FLAGS = {
    "corpus",
    "workdir",
    "vocab",
    "vary",
    "seeds",
    "workers",
    "shard",
    "table",
    "json",
    "probe",
}


@dataclass(frozen=True)
class Config:
    """All the options of a run. One that is None is chosen once the corpus is known."""

    corpus: CorpusOptions
    window: WindowOptions
    model: ModelOptions
    noise: NoiseOptions
    subwords: SubwordOptions
    thoughts: ThoughtOptions
    glove: GloveOptions
    factors: FactorOptions
    optimizer: OptimizerOptions
    runtime: RuntimeOptions
    hosts: HostOptions
    watch: WatchOptions
    cache: CacheOptions
    own: Options  # Those of a user's loss.

    @classmethod
    def groups(cls) -> dict[str, Any]:
        return {field.name: field.type for field in dataclasses.fields(cls)}

    @classmethod
    def declared(cls) -> dict[str, dataclasses.Field]:
        """Every option but those of a user's loss, by name."""
        return {f.name: f for group in cls.groups().values() for f in dataclasses.fields(group)}

    @classmethod
    def own_options(cls, loss: object) -> type[Options]:
        """The flags of a user's loss."""
        return user_losses.options_of(loss, cls.declared().keys() | _OTHER_FLAGS)

    @classmethod
    def of(cls, given: Mapping[str, Any], lenient: bool = False) -> "Config":
        """Refuses an option that is unknown, out of range or, unless `lenient`, foreign."""
        config = cls(**{name: group() for name, group in cls.groups().items()})
        config = dataclasses.replace(config, own=cls.own_options(given.get("loss"))())
        refuse_unknown(given, [field.name for field, _ in config._fields()])
        model = config.replace(**given).model.model
        own = {f.name: f.metadata["by_model"].get(model) for f, _ in config._fields()}
        unset = {n: value for n, value in own.items() if value is not None and given.get(n) is None}
        config = config.replace(**{**given, **unset})
        if lenient:
            return config
        advice = user_losses.advice([config.model.loss])
        for field, _ in config._fields():
            if given.get(field.name) is not None and (other := config._excludes(field)):
                raise JaxvecError(f"--{field.name} does not apply with {other}. {advice}")
        if config.model.loss == user_losses.foreign_to(model):
            raise JaxvecError(f"--loss={config.model.loss} does not apply with --model={model}.")
        if config.paired and model not in ("skipgram", "ppmi", "svd"):
            context = config.window.context
            raise JaxvecError(f"--context={context} is for training skipgram, ppmi or svd.")
        return config

    @property
    def paired(self) -> bool:
        """Whether (word, context) pairs take the place of windows."""
        return self.window.context in PAIRED

    @classmethod
    def may_apply(cls, name: str, model: str) -> bool:
        """Whether the option means something to this model, under some other options."""
        return model in cls.declared()[name].metadata["only"].get("model", [model])

    def replace(self, **values: Any) -> "Config":
        def updated(group: Options) -> Options:
            own = {name: values[name] for name in group.names() if name in values}
            return dataclasses.replace(group, **own) if own else group

        return Config(**{name: updated(getattr(self, name)) for name in self.groups()})  # type: ignore[arg-type]

    def fill(self, **chosen: Any) -> "Config":
        """Sets those of the `chosen` options that apply and are None."""
        unset = {name for name, value in self.applicable().items() if value is None}
        return self.replace(**{name: value for name, value in chosen.items() if name in unset})

    def applicable(self) -> dict[str, Any]:
        """The options that apply to this model, by name."""
        return {field.name: value for field, value in self._fields() if not self._excludes(field)}

    def _fields(self) -> Iterator[tuple[dataclasses.Field, Any]]:
        for group in (getattr(self, name) for name in self.groups()):
            yield from ((field, getattr(group, field.name)) for field in dataclasses.fields(group))

    def _excludes(self, field: dataclasses.Field) -> str | None:
        """The setting, if any, under which `field` means nothing."""
        for name, allowed in field.metadata["only"].items():
            if self._values[name] not in allowed:
                return f"--{name}={self._values[name]}"
        return None

    @functools.cached_property
    def _values(self) -> dict[str, Any]:
        return {field.name: value for field, value in self._fields()}
