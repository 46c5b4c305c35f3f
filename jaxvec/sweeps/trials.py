"""One trial: its run, and its outcomes under each way of scoring."""

import functools
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

from jaxvec.config import loading
from jaxvec.config.tools import EvaluationOptions
from jaxvec.data.text.corpus import Corpus
from jaxvec.downstream import sentences
from jaxvec.errors import BusyError, FailedRunError, JaxvecError
from jaxvec.evaluation import outcomes
from jaxvec.runs import run
from jaxvec.sweeps import probing
from jaxvec.sweeps.store import SCORING, Entry, Store
from jaxvec.vectors import stored


class Trial(NamedTuple):
    store: Store
    entries: list[Entry]
    corpus: Corpus
    options: dict[str, Any]
    sets: dict[str, outcomes.Set]  # By the digest of their items.
    digests: dict[str, str | None]  # Of the user's code and of --init_from, when it was planned.

    @property
    def label(self) -> str:
        first = self.entries[0]
        names = [name for name in (*first.varied, "seed") if name in self.options]
        return " ".join([first.trial, *(f"{name}={first.settings[name]}" for name in names)])

    @property
    def settled(self) -> bool:
        """Whether nothing is left to do."""
        if failures := list(filter(None, map(self.store.failure, self.entries))):
            return all(failure["final"] for failure in failures)
        scored = (self.store.scored(e, items).exists() for e in self.entries for items in self.sets)
        return stored.finished(self.store.workdir(self.entries[0].trial)) and all(scored)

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
        if not stored.finished(folder):
            loading.forget_files()
            run.perform(trial.corpus, folder, trial.options, trial.digests)
    except BusyError:
        return "left to the process that is running it"
    except JaxvecError as error:
        return trial.fail(str(error), final=isinstance(error, FailedRunError))
    except Exception:  # As from a user's loss. The other trials go on.
        return trial.fail(traceback.format_exc())
    failures = []
    for entry in trial.entries:
        own = list(_scored(trial, entry))
        store.write_failure(entry, own[0] if own else None)
        failures += own
    return f"failed: {failures[0]}" if failures else "done"


def _scored(trial: Trial, entry: Entry) -> Iterator[str]:
    """Stores the outcomes that are missing, and yields the reason for each that cannot be had."""
    store, settings = trial.store, entry.settings
    how = EvaluationOptions(**{name: settings[name] for name in SCORING if name != "table"})
    folder, loss = store.workdir(entry.trial), trial.options.get("loss")
    vectors = functools.cache(lambda: stored.load(folder, loss, table=settings["table"]))
    for key, each in trial.sets.items():
        try:
            if store.scored(entry, key).exists():
                continue
            if each.kind == "probe":
                outcome = probing.measure(vectors(), each, settings["seed"], how.encoder)
            else:
                (outcome,) = outcomes.measure(vectors(), [each], how, sentences.encode)
            store.write_outcome(entry, key, outcome)
        except JaxvecError as error:
            yield str(error)
