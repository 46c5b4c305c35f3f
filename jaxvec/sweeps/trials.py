"""One trial: its run, and its outcomes under each way of scoring."""

import traceback
from typing import Any, NamedTuple

from jaxvec import api
from jaxvec.errors import BusyError, DivergedError, JaxvecError
from jaxvec.evaluation import outcomes
from jaxvec.sweeps.store import SCORING, Entry, Store
from jaxvec.text.corpus import Corpus
from jaxvec.tool_options import EvaluationOptions
from jaxvec.vectors import workdir


class Trial(NamedTuple):
    store: Store
    entries: list[Entry]
    corpus: Corpus
    options: dict[str, Any]
    sets: dict[str, outcomes.Set]  # By the digest of their items.

    @property
    def label(self) -> str:
        first = self.entries[0]
        names = [name for name in (*first.varied, "seed") if name in self.options]
        return " ".join([first.trial, *(f"{name}={first.settings[name]}" for name in names)])

    @property
    def settled(self) -> bool:
        """Whether nothing is left to do."""
        if (failure := self.store.failure(self.entries[0])) and failure["final"]:
            return True
        scored = (self.store.scored(e, items).exists() for e in self.entries for items in self.sets)
        return workdir.finished(self.store.workdir(self.entries[0].trial)) and all(scored)

    def fail(self, message: str, final: bool = False) -> str:
        for entry in self.entries:
            self.store.write_failure(entry, message, final)
        return f"failed: {message.splitlines()[-1]}"


def perform(trial: Trial) -> str:
    """Says in a few words how it went. A failure is recorded, not raised."""
    store, folder = trial.store, trial.store.workdir(trial.entries[0].trial)
    if trial.settled:
        return "done by another process"
    try:
        if not workdir.finished(folder):
            api.train(trial.corpus, folder, **trial.options)
    except BusyError:
        return "left to the process that is running it"
    except JaxvecError as error:
        return trial.fail(str(error), final=isinstance(error, DivergedError))
    except Exception:  # As from a user's loss. The other trials go on.
        return trial.fail(traceback.format_exc())
    said = "done"
    for entry in trial.entries:
        try:
            _score(trial, entry)
            store.write_failure(entry, None)
        except JaxvecError as error:
            store.write_failure(entry, str(error))
            said = f"failed: {error}"
    return said


def _score(trial: Trial, entry: Entry) -> None:
    store, settings = trial.store, entry.settings
    vectors = workdir.load(
        store.workdir(entry.trial), trial.options.get("loss"), table=settings["table"]
    )
    how = EvaluationOptions(**{name: settings[name] for name in SCORING if name != "table"})
    sets = {key: each for key, each in trial.sets.items() if not store.scored(entry, key).exists()}
    for key, outcome in zip(sets, outcomes.measure(vectors, list(sets.values()), how), strict=True):
        store.write_outcome(entry, key, outcome)
