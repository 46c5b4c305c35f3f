"""The options of `probe` and `apply`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from jaxvec.config.options import option
from jaxvec.config.run import TextOptions
from jaxvec.config.tools import EncodeOptions
from jaxvec.errors import JaxvecError

_CLASSIFY, _IN_COLUMNS = {"task": ("classify",)}, {"task": ("classify", "ner")}


@dataclass(frozen=True)
class ApplyOptions(TextOptions):
    text_column: str | int | None = option(
        None, "The column of the texts or words, by name or from 1.", only=_IN_COLUMNS
    )


@dataclass(frozen=True)
class ProbeOptions(EncodeOptions, ApplyOptions):
    task: str = option("ner", "What to learn.", choices=("ner", "pos", "classify", "parse"))
    train: tuple[str, ...] = option((), "A file, folder or glob to learn from; may be repeated.")
    dev: tuple[str, ...] = option((), "To choose when to stop; or else a tenth of --train.")
    test: tuple[str, ...] = option((), "To score on; or else a fifth of --train.")
    label_column: str | int | None = option(
        None, "The column of the classes or tags, by name or from 1.", only=_IN_COLUMNS
    )
    fine_tune: bool = option(False, "Also train the vectors of the training words.")
    tags: bool = option(True, "The parser reads the UPOS column.", only={"task": ("parse",)})
    window: int = option(
        1, "Words that a tagger sees on either side.", low=0, high=10, only={"task": ("ner", "pos")}
    )
    hidden: int = option(
        128, "Size of a hidden layer; 0 for none.", low=0, high=4096, by_task={"classify": 0}
    )
    dropout: float = option(
        0.2, "The share that is dropped.", low=0, high=0.9, by_task={"ner": 0.5, "pos": 0.1}
    )
    learning_rate: float = option(
        0.005, "AdamW's highest rate.", positive=True, by_task={"ner": 0.004, "classify": 0.01}
    )
    weight_decay: float = option(0.0, "AdamW's.", low=0, high=100, by_task={"ner": 0.7})
    epochs: int | None = option(None, "Passes over --train, at most.", low=1, high=10**4)
    seeds: int = option(3, "Trainings to average, from --seed on.", low=1, high=1000)
    seed: int = option(0, "The first seed.", low=0, high=2**30)
    baseline: bool = option(True, "Also train on random vectors.")
    progress: bool = option(True, "Show a progress bar on standard error.")

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """With the task's own defaults. Refuses an option that means nothing to it."""
        task, own = super().of(given).task, {}
        encoding = [name for name in EncodeOptions.names() if name not in TextOptions.names()]
        for field in fields(cls):
            only = _CLASSIFY if field.name in encoding else field.metadata["only"]
            if given.get(field.name) is not None and task not in only.get("task", [task]):
                raise JaxvecError(f"--{field.name} does not apply to `{task}`. Leave it out.")
            own[field.name] = field.metadata["by_task"].get(task, field.default)
        if task == "parse" and given.get("hidden") == 0:
            raise JaxvecError("The parser needs a --hidden above 0.")
        return cls(**own | dict(given))
