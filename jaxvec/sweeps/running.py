"""Plans a sweep's trials, and runs those that its folder does not hold yet."""

import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jaxvec._io import files, owned, progress
from jaxvec._io.files import PathLike, path_of
from jaxvec.config import loading
from jaxvec.config.run import TEXT_ONLY
from jaxvec.config.runtime import ColumnOptions, ScoreOptions
from jaxvec.config.tools import SweepOptions
from jaxvec.data.text.corpus import Source, paths_in
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import outcomes
from jaxvec.runs import record
from jaxvec.sweeps import corpora, grid, inputs, probing, workers
from jaxvec.sweeps.reports import Report, report
from jaxvec.sweeps.store import BY_CONTENT, SCORING, Entry, Store, digest
from jaxvec.sweeps.trials import Trial


def sweep(
    corpus: Source | None,
    workdir: PathLike,
    vary: Mapping[str, Iterable[Any]] | None = None,
    **options: Any,
) -> Report:
    """Trains and scores every combination in `vary`, and reports on the whole folder.

    Args:
      corpus: as for `train`, or None if it is varied.
      workdir: the sweep's folder. What it already holds is not run again.
      vary: the values of each varied flag.
      **options: SweepOptions, `table`, and any flag of `train` that all trials share. `probe` is
        a list of dicts with the `task` and the keywords of `jaxvec.probe`.
    """
    vary, store = dict(vary or {}), Store(path_of(workdir).absolute())
    chosen = SweepOptions(**SweepOptions.take(options))
    named = {
        name: options.pop(name)
        for name in (*outcomes.READERS, *ColumnOptions.names())
        if name in options
    }
    scoring = ScoreOptions(**named)
    watched = named if options.keys() & {"score_every", "tensorboard"} else {}
    probes = probing.read_sets(options.pop("probe", ()), shown := options.pop("progress", True))
    if (corpus is None) != ("corpus" in vary):
        raise JaxvecError("Give --corpus or vary it, and not both.")
    if (store.folder / owned.RECORD).exists():
        raise JaxvecError(f"{workdir} holds a single run. Choose another --workdir for the sweep.")
    if owner := owned.owner(store.folder):
        raise JaxvecError(f"{workdir} is part of {owner}. Choose another --workdir.")
    for name in outcomes.READERS if watched else ():  # Each trial reads these for itself.
        files.refuse_streams(name, getattr(scoring, name))
    if corpus is not None:
        options["corpus"] = corpus
    loading.forget_files()
    points = grid.points(options, vary, chosen.seeds, bool(probes))
    sets = {digest(each[1:]): each for each in outcomes.read_sets(scoring, "utf-8", shown)} | probes
    varied = [name for name in vary if name != "seed"]
    trials = _planned(points, varied, sets, watched, store, shown)

    own = trials[chosen.share]
    todo = [trial for trial in own if not trial.settled]
    progress.say(f"{len(todo):,} of {len(own):,} trials are left to run.", shown)
    done: list[str] = []

    def on_done(trial: Trial, said: str) -> None:
        done.append(said)
        progress.say(f"[{len(done)}/{len(todo)}] {trial.label}: {said}", shown or "failed" in said)

    if todo:
        workers.perform_all(todo, chosen.workers, on_done)
    failures = [store.failure(entry) for trial in own for entry in trial.entries]
    if failures and all(failures):
        raise JaxvecError(f"Every trial failed. The first: {(failures[0] or {})['message']}")
    return report(store.folder)


def _planned(
    points: Sequence[grid.Point],
    varied: list[str],
    sets: dict[str, outcomes.Set],
    watched: Mapping[str, Any],
    store: Store,
    shown: bool,
) -> list[Trial]:
    """Records every entry before any trial runs. Trials are scored on `watched` as they train."""
    digests = inputs.InputDigests(store)
    trials: dict[str, Trial] = {}
    entries: dict[str, Entry] = {}
    began = time.time()
    for point, corpus in zip(points, corpora.encoded(points, shown), strict=True):
        config, paths = point.config, paths_in(point.corpus)
        # One device unless asked, so that no result depends on how many trials run at a time.
        options = point.options | {"progress": False}
        if config.prototype.trained and not options.get("devices"):
            options["devices"] = 1
        if config.prototype.trained and watched:
            options |= {**watched, **{n: v for n, v in point.scoring.items() if n != "table"}}
        settings = record.recorded_options(config, [] if paths else TEXT_ONLY)
        settings |= {name: options.get(name) for name in grid.SHARING if "devices" in options}
        now, recorded = digests.of(options, _shown(settings, paths), corpus)
        name = _name(settings, recorded, record.defaults(config))
        fields = config.prototype.field_values() if config.is_users("model") else ()
        entry = Entry(
            name,
            _shown(settings, paths) | _scoring(point),
            recorded,
            [
                each
                for each in ("corpus", *point.options, *fields, *point.scoring)
                if each != "seed"
            ],
            varied,
            point.random,
            (began, len(entries)),
        )
        if entries.setdefault(entry.name, entry) is entry:
            trials.setdefault(name, Trial(store, [], corpus, options, sets, now)).entries.append(
                entry
            )
    for entry in entries.values():
        store.plan(entry)
    return list(trials.values())


def _name(settings: Mapping[str, Any], digests: Mapping[str, Any], usual: Mapping[str, Any]) -> str:
    """Files count by their content, and defaults not at all, so that new options rename nothing."""
    own = {n: v for n, v in settings.items() if n not in BY_CONTENT and v != usual.get(n)}
    model = re.sub(r"\W", "_", re.split("[:.]", record.plain(settings["model"]))[-1])
    return f"{model}-{digest([own, digests])}"


def _shown(settings: Mapping[str, Any], paths: list[str] | None) -> dict[str, Any]:
    plain = {name: record.plain(value) for name, value in settings.items()}
    return {"corpus": paths and " ".join(paths), **plain}


def _scoring(point: grid.Point) -> dict[str, Any]:
    usual = record.defaults()
    return {name: point.scoring.get(name, usual.get(name)) for name in SCORING}
