"""Prints scores for people or for programs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jaxvec.options import Options, option
from jaxvec.tables import aligned


@dataclass(frozen=True)
class Output(Options):
    json: bool = option(False, "Print one JSON object a line.")


def print_scores(scores: Sequence[Any], as_json: bool) -> None:
    """Takes named tuples with the fields of a `Score`, or of a `Compared`."""
    rows = [score._asdict() for score in scores]
    print("\n".join(map(json.dumps, rows)) if as_json else aligned(list(map(_cells, rows))))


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
