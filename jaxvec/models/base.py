"""What every model has, whether it is trained or solved: its data, its flags and its result."""

import dataclasses
import types
import typing
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from jaxvec.config.options import option
from jaxvec.data.text.vocabulary import Vocabulary

Flags = Mapping[str, Any]  # The flags that apply to a run, by name. None is "not chosen yet".

# The window with which Stanford's tools count.
HARMONIC_WINDOW = {"window": 15, "window_weights": "harmonic"}

_FLAG_TYPES = {kind.__name__: kind for kind in (bool, int, float, str)}


class Result(NamedTuple):
    """What a run gives."""

    vectors: Any  # [V, d], dense or sparse
    arrays: Mapping[str, Any] = types.MappingProxyType({})  # To keep, by their names in a workdir.
    terms: Vocabulary | None = None  # What the vectors are of, if not of the corpus's words.
    metrics: Mapping[str, Any] = types.MappingProxyType({})  # Of a model that is solved.


class BaseModel:
    """A frozen dataclass whose fields are flags. `Model` is the kind that is trained.

    Attributes:
      data: what it learns from: "windows", "pairs", "cooccurrence", "documents", "sentences" or
        "lines".
      defaults: its own defaults for jaxvec's flags.
      unused: those of jaxvec's flags that would apply to its data, but mean nothing to it.
      only: flags that it uses only under some values of others, as {flag: {other: values}}.
      takes_pairs: whether its contexts may come from given pairs or from arcs.
      one_vocabulary: whether both columns of given pairs share their ids, and all get a vector.
      has_contexts: whether its result has context vectors.
    """

    data: ClassVar[str] = "windows"
    defaults: ClassVar[Mapping[str, Any]] = {}
    unused: ClassVar[tuple[str, ...]] = ()
    only: ClassVar[Mapping[str, Mapping[str, tuple]]] = {}
    takes_pairs: ClassVar[bool] = True
    one_vocabulary: ClassVar[bool] = False
    trained: ClassVar[bool] = False

    @property
    def has_contexts(self) -> bool:
        return False

    def flag_defaults(self) -> dict[str, Any]:
        """`defaults`, over those of its kind of data."""
        return {**({"sample": 0} if self.data == "cooccurrence" else {}), **self.defaults}

    def solve(self, data: Any, flags: Flags) -> Result:
        """For a model that is not trained. `data` is the corpus, or its co-occurrence matrix."""
        raise NotImplementedError

    def field_values(self) -> dict[str, Any]:
        """The values of its dataclass fields."""
        fields: Any = dataclasses.fields(self) if dataclasses.is_dataclass(self) else ()
        return {f.name: getattr(self, f.name) for f in fields if f.init and f.name != "data"}

    def configured(self, flags: Flags) -> Self:
        """The model with the values of the flags that its fields are named like."""
        values: Any = {name: flags[name] for name in self.field_values() if name in flags}
        return dataclasses.replace(self, **values) if values else self  # type: ignore[type-var]

    def declared(self) -> dict[str, tuple[Any, dataclasses.Field]]:
        """The type and the declaration of each field that can be a flag.

        Its default is this instance's value. A field that holds an array or a function is no flag.
        """
        found = {}
        for name, value in self.field_values().items():
            field = self.__dataclass_fields__[name]  # type: ignore[attr-defined]
            if kind := _flag_type(field.type, value):
                plain = option(value, "An option of your model.", high=1e300)
                found[name] = (
                    kind,
                    dataclasses.field(default=value, metadata=field.metadata or plain.metadata),
                )
        return found


def _flag_type(annotation: Any, value: Any) -> Any:
    """By the annotation, which may be a string, or else by the value. None if it is no flag."""
    if value is not None and type(value) not in _FLAG_TYPES.values():
        return None
    if isinstance(annotation, str):
        names = (
            annotation.replace("Optional[", "None|").replace("]", "").replace(" ", "").split("|")
        )
    else:
        is_union = typing.get_origin(annotation) in (types.UnionType, typing.Union)
        members = typing.get_args(annotation) if is_union else [annotation]
        names = [getattr(each, "__name__", "").replace("NoneType", "None") for each in members]
    kinds = [_FLAG_TYPES[name] for name in names if name in _FLAG_TYPES]
    kind = float if float in kinds else kinds[0] if kinds else value is not None and type(value)
    return kind and (kind | None if value is None or "None" in names else kind)
