"""What a sweep found: its rows, and a column of cells for each metric."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from jaxvec.config.tools import ReportOptions
from jaxvec.sweeps.cells import Cell
from jaxvec.sweeps.rows import Row, differing


class Column(NamedTuple):
    dataset: str
    metric: str
    cells: list[Cell]  # One for each row.


@dataclass(frozen=True, repr=False)
class Findings:
    rows: list[Row]
    columns: list[Column]
    seconds: list[Cell]
    options: ReportOptions
    failures: list[str]  # With those of the rows that tuning left out, like `unfinished`.
    unfinished: int

    @property
    def flags(self) -> list[str]:
        return list(self.rows[0].flags)

    @property
    def differences(self) -> list[str]:
        """The resolved settings that differ between the rows, though no flag column shows it."""
        resolved = [row.resolved for row in self.rows if row.runs]
        automatic = {n for row in self.rows for n, value in row.flags.items() if value == "auto"}
        shown = set(self.flags) - automatic | {"functions_sha256"}
        names = dict.fromkeys(name for each in resolved for name in each if name not in shown)
        return differing(resolved, list(names))

    def records(self) -> list[dict[str, Any]]:
        """What `--json` prints: one for each row and metric."""
        differences = self.differences
        columns = self.columns or [Column("training", "seconds", self.seconds)]
        return [
            row.flags
            | {"dataset": dataset, "metric": metric, **own[place]._asdict()}
            | {"seconds": self.seconds[place].value, "failed": len(row.failures)}
            | {"unfinished": row.unfinished, "trials": [run.trial for run in row.runs]}
            | {"resolved": {name: row.resolved.get(name) for name in differences}}
            for place, row in enumerate(self.rows)
            for dataset, metric, own in columns
        ]
