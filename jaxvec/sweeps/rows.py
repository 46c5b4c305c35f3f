"""Gathers a sweep's entries into rows: one for each setting, over its seeds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jaxvec.errors import JaxvecError
from jaxvec.evaluation.outcomes import Outcome
from jaxvec.runs import record, workdir
from jaxvec.sweeps.store import BY_CONTENT, SCORING, Entry, Store, digest
from jaxvec.vectors import stored

# The digests that tell rows apart where their flags do not, and what each is of.
EDITED = {
    "corpus_sha256": "a corpus that changed",
    "init_sha256": "starting vectors that changed",
    "functions_sha256": "your own model, loss, optimiser, sampler or schedule",
    "automatic_sha256": "the automatic settings, which follow jaxvec's version and the hardware",
}


class Run(NamedTuple):
    trial: str
    seconds: float
    outcomes: dict[str, Outcome]  # By the digest of their set.


class Row(NamedTuple):
    flags: dict[str, Any]  # Those that tell it from the other rows; None where one does not apply.
    resolved: dict[str, Any]  # Every setting as its runs had it.
    automatic: list[str]  # Those of them that jaxvec chose.
    random: bool
    runs: list[Run]  # One for each seed that has finished.
    failures: list[str]
    unfinished: int


def gather_rows(store: Store) -> list[Row]:
    if not (entries := store.entries()):
        raise JaxvecError(f"{store.folder} holds no sweep. Give the --workdir of `jaxvec sweep`.")
    usual, groups = record.defaults(), dict[str, list[Entry]]()
    for entry in entries:
        own = {n: v for n, v in entry.settings.items() if v != usual.get(n) and n != "seed"}
        groups.setdefault(digest([own | dict.fromkeys(BY_CONTENT), entry.inputs]), []).append(entry)
    parts = [part for group in groups.values() for part in _by_automatic(store, group)]
    rows = [_row(store, group) for group, _ in parts]
    settings = [group[0].settings | _short(group[0].inputs | chosen) for group, chosen in parts]
    names = _telling(entries)
    for extra in EDITED:
        if len({digest([each.get(name) for name in names]) for each in settings}) < len(rows):
            names += differing(settings, [extra])

    pairs = list(zip(rows, settings, strict=True))
    automatic = {
        n for row, own in pairs for n in own if own[n] is None and row.resolved.get(n) is not None
    }

    def flags(given: Mapping[str, Any]) -> dict[str, Any]:
        unset = {name: "auto" if name in automatic else "none" for name in given}
        unset |= dict.fromkeys(SCORING, "own")  # The run's own result, or encoder.
        return {n: unset.get(n) if given.get(n) is None else given[n] for n in names}

    return [row._replace(flags=flags(each)) for row, each in pairs]


def _by_automatic(store: Store, entries: list[Entry]) -> list[tuple[list[Entry], dict[str, str]]]:
    """Parts the seeds of one setting if they were given other rates or sizes."""
    parts: dict[str, list[Entry]] = {}
    for entry in entries:
        facts = workdir.standing(store.workdir(entry.trial))
        chosen = facts and digest({name: facts["options"][name] for name in facts["automatic"]})
        parts.setdefault(chosen or "", []).append(entry)
    if len(parts.keys() - {""}) < 2:
        return [(entries, {})]
    waiting = parts.pop("", [])
    parts[next(reversed(parts))] += waiting
    return [(own, {"automatic_sha256": chosen}) for chosen, own in parts.items()]


def differing(settings: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[str]:
    """Those of the names with several values, where they apply."""
    return [n for n in names if len({repr(each[n]) for each in settings if n in each}) > 1]


def _telling(entries: Sequence[Entry]) -> list[str]:
    """The varied flags, and any that differ between the commands that shared the folder."""
    varied = [name for entry in entries for name in entry.varied]
    given = list(dict.fromkeys(name for entry in entries for name in entry.given))
    changed = differing([entry.settings for entry in entries], given)
    names = list(dict.fromkeys([*(["model"] if "model" in changed else []), *varied, *changed]))
    return names or ["model"]


def _short(inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value[:8] for name, value in inputs.items() if value}


def _row(store: Store, entries: Sequence[Entry]) -> Row:
    first, runs, failures, unfinished = entries[0], [], [], 0
    resolved = first.settings | _short(first.inputs)
    for entry in entries:
        folder = store.workdir(entry.trial)
        if failure := store.failure(entry):
            failures.append(f"{entry.trial}: {failure['message'].splitlines()[-1]}")
        if stored.finished(folder) and (facts := stored.read_record(folder)):
            seconds = stored.training_seconds(folder, facts)
            runs.append(Run(entry.trial, seconds, store.outcomes(entry)))
            runtime = facts["runtime"]
            resolved |= {name: facts["options"][name] for name in facts["automatic"]}
            resolved |= {n: runtime[n] for n in ("parallel", "processor", "device") if n in runtime}
            resolved |= {f"{name}_version": each for name, each in runtime["versions"].items()}
            resolved |= {"words": facts["corpus"]["words"]}
        elif not failure:
            unfinished += 1
    del resolved["seed"]
    if not first.random and all(each.totals is None for r in runs for each in r.outcomes.values()):
        runs = runs[:1]
    automatic = [
        n for n, given in first.settings.items() if given is None and resolved.get(n) is not None
    ]
    return Row({}, resolved, automatic, first.random, runs, failures, unfinished)
