"""A sweep's report: its rows against its metrics."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from jaxvec._io.files import PathLike, path_of
from jaxvec.config.tools import ReportOptions
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import scores, statistics
from jaxvec.evaluation.outcomes import Outcome
from jaxvec.sweeps import cells
from jaxvec.sweeps.cells import Cell, Sample
from jaxvec.sweeps.findings import Column, Findings
from jaxvec.sweeps.rows import Row, gather_rows
from jaxvec.sweeps.store import Store


class Report(Findings):
    """A sweep's findings, with the ways to show them."""

    def __repr__(self) -> str:
        return self.text()

    def text(self, format: str = "terminal") -> str:
        """As `terminal`, `markdown`, `latex`, `csv` or `json`."""
        from jaxvec.sweeps import layouts

        if format not in layouts.FORMATS:
            raise JaxvecError(f"--format must be one of {', '.join(layouts.FORMATS)}.")
        return layouts.FORMATS[format](self)

    def plot(self, path: PathLike, x: str | None = None, overwrite: bool = False) -> None:
        """Draws each metric against a varied flag, or against `seconds` of training."""
        from jaxvec.sweeps import charts

        charts.draw(self, path_of(path), x, overwrite)


def report(workdir: PathLike, **options: object) -> Report:
    """Reads a sweep's folder, finished or not. The keywords are ReportOptions."""
    chosen = ReportOptions.of(options)
    every = rows = gather_rows(Store(path_of(workdir)))
    part: Callable[[Outcome], Outcome] = lambda outcome: outcome  # noqa: E731
    if chosen.tune:
        rows, part = _tuned(every, chosen), lambda outcome: _half(outcome, 1)
    baseline = _baseline(rows, chosen.baseline)
    columns = [
        Column(dataset, metric, cells.column(samples, baseline, chosen.test, chosen.level))
        for dataset, metric, samples in _samples(rows, part, chosen.items, chosen.sections)
    ]
    failures = list(dict.fromkeys(failure for row in every for failure in row.failures))
    unfinished = sum(row.unfinished for row in every)
    return Report(rows, columns, list(map(_seconds, rows)), chosen, failures, unfinished)


def _seconds(row: Row) -> Cell:
    seconds = [run.seconds for run in row.runs]
    estimate: Any = statistics.over_seeds(seconds)[:3] if len(seconds) > 1 else seconds * 3
    return Cell(*estimate)._replace(seeds=len(seconds))


def _samples(
    rows: Sequence[Row], part: Callable[[Outcome], Outcome], items: str, sections: bool
) -> list[tuple[str, str, list[Sample | None]]]:
    """For each dataset and metric. A file that was edited between two sweeps is two datasets."""
    sets = {key: each for row in rows for run in row.runs for key, each in run.outcomes.items()}
    names, found = [each.dataset for each in sets.values()], []
    for key, example in sorted(sets.items(), key=lambda pair: (pair[1].dataset, pair[0])):
        dataset = example.dataset
        if names.count(dataset) > 1:
            dataset += f"@{key[:6]}"

        def by_metric(outcome: Outcome) -> dict[str, Outcome]:
            return dict(scores.metrics([part(outcome)], sections))

        own = [[by_metric(r.outcomes[key]) for r in row.runs if key in r.outcomes] for row in rows]
        for metric in (each for each in by_metric(example) if each != "pearson"):
            outcomes = [[run[metric] for run in row] for row in own]
            random = [row.random for row in rows]
            found.append(
                (dataset, metric, cells.make_samples(metric, outcomes, random, items == "shared"))
            )
    return found


def _half(outcome: Outcome, which: int) -> Outcome:
    """The same random halves of a set's items for every row and every report."""
    return outcome.only(np.random.default_rng(0).permutation(len(outcome.values)) % 2 == which)


def _tuned(rows: Sequence[Row], options: ReportOptions) -> list[Row]:
    """Of the rows that differ only in the tuned flags, the one with the best mean over metrics."""
    _refuse_others("--tune", options.tune, rows)
    columns = [each for *_, each in _samples(rows, lambda o: _half(o, 0), options.items, False)]
    if not (columns := [each for each in columns if any(s and s.scores for s in each)]):
        raise JaxvecError("--tune needs scores. Give the sweep --similarity or --analogy.")

    def merit(place: int) -> tuple[bool, float]:
        """A setting that failed under any seed comes last."""
        means: Any = [
            np.mean(s.scores) if (s := each[place]) and s.scores else -1 for each in columns
        ]
        return not rows[place].failures, float(np.mean(means))

    groups: dict[str, list[int]] = {}
    for place, row in enumerate(rows):
        others = [value for name, value in row.flags.items() if name not in options.tune]
        groups.setdefault(repr(others), []).append(place)
    return [rows[max(group, key=merit)] for group in groups.values()]


def _baseline(rows: Sequence[Row], settings: Sequence[str]) -> int | None:
    if not settings:
        return None
    wanted = dict(each.partition("=")[::2] for each in settings)
    _refuse_others("--baseline", list(wanted), rows)

    def equal(value: Any, text: str) -> bool:
        try:
            return value == float(text)
        except ValueError:
            return str(value).lower() == text.lower()

    found = [p for p, row in enumerate(rows) if all(equal(row.flags[n], wanted[n]) for n in wanted)]
    if len(found) != 1:
        raise JaxvecError(f"--baseline must pick one row as FLAG=VALUE, and picks {len(found)}.")
    return found[0]


def _refuse_others(flag: str, names: Sequence[str], rows: Sequence[Row]) -> None:
    if others := [name for name in names if name not in rows[0].flags]:
        raise JaxvecError(
            f"{flag} names {others[0]!r}, but this sweep varies {', '.join(rows[0].flags)}."
        )
