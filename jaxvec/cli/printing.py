"""Prints scores for people or for programs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jaxvec._io.terminal import aligned
from jaxvec.config.options import Options, option
from jaxvec.downstream.probes.options import ProbeOptions


@dataclass(frozen=True)
class Output(Options):
    json: bool = option(False, "Print one JSON object a line.")


def print_scores(scores: Sequence[Any], as_json: bool) -> None:
    """Takes named tuples with the fields of a `Score`, or of a `Compared`."""
    rows = [score._asdict() for score in scores]
    print("\n".join(map(json.dumps, rows)) if as_json else aligned(list(map(_cells, rows))))


def print_beside_random(scores: Sequence[Any], options: ProbeOptions) -> None:
    rows: dict[str, list[str]] = {}
    for score in scores:
        name, slash, kind = score.metric.partition("/")
        own = rows.setdefault(name.removesuffix("_random") + slash + kind, ["-", "-"])
        own[name.endswith("_random")] = _cells(score._asdict())[3]
    first, width = scores[0], 2 + options.baseline
    table = [[first.dataset, "vectors", "random vectors"], *([n, *own] for n, own in rows.items())]
    over = f"{options.seeds} seeds" if options.seeds > 1 else "the test sentences, for one seed"
    print(aligned([row[:width] for row in table]))
    print(f"\nThe 95% intervals are over {over}.", end=" ")
    items = "texts" if options.task == "classify" else "words"
    print(f"{first.covered:,} of the {first.total:,} test {items} have a vector.")


def _cells(row: dict[str, Any]) -> list[str]:
    who, value = row.get("vectors", ""), "undefined"
    note, sign = f"{row['covered']:,} of {row['total']:,} items covered", ""
    if row.get("against") is not None:
        who, note, sign = f"{who} - {row['against']}", "", "+"
        if row["p_value"] is not None:
            note = f"p = {row['p_value']:.2g} ({row['test']}, Holm)"
    if row["value"] is not None:
        value = "{:{s}.3f} [{:{s}.3f}, {:{s}.3f}]".format(
            row["value"], row["low"], row["high"], s=sign
        )
    return [row["dataset"], row["metric"].removesuffix("_difference"), who, value, note]
