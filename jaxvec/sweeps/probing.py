"""Probes as a sweep's metrics: one training for each trial, under that trial's seed."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from jaxvec._io import files
from jaxvec.downstream.probes import data, scoring, subjects
from jaxvec.downstream.probes.options import ProbeOptions
from jaxvec.errors import JaxvecError
from jaxvec.evaluation.outcomes import Outcome, Set
from jaxvec.sweeps.store import digest
from jaxvec.vectors.space import Vectors

_FILES = ("task", "train", "dev", "test", "encoding", "label_column", "text_column")


def read_sets(
    given: Mapping[str, Any] | Iterable[Mapping[str, Any]], shown: bool
) -> dict[str, Set]:
    """By a digest of their sentences and options. A name shows the options that were given."""
    sets = {}
    for each in [given] if isinstance(given, Mapping) else given:
        if not isinstance(each, Mapping) or "task" not in each:
            raise JaxvecError(f"A probe is a dict of its task and keywords, not {each!r:.60}.")
        if taken := each.keys() & {"seed", "seeds", "baseline", "progress"}:
            raise JaxvecError(f"A sweep sets the --{min(taken)} of its probes. Leave it out.")
        options = ProbeOptions.of(each)
        own = {name: getattr(options, name) for name in sorted(each) if name not in _FILES}
        read = data.read(dataclasses.replace(options, progress=shown))
        fitted = options.fit_on and list(
            files.read_text(files.path_of(options.fit_on), options.encoding)
        )
        key = digest([options.task, own, [[s[:5] for s in part] for part in read[1:]], fitted])
        name = " ".join([options.task, read.name, *(f"{n}={value}" for n, value in own.items())])
        sets[key] = Set(name, "probe", (options, read))
    return sets


def measure(vectors: Vectors, probe: Set, seed: int, encoder: str | None) -> Outcome:
    """`encoder` is the sweep's, for a classifier that names none."""
    from jaxvec.downstream.probes.running import attempt

    options, read = probe.items
    if options.task == "classify":
        options = dataclasses.replace(options, encoder=options.encoder or encoder)
    tallies = attempt(*subjects.usable(vectors, options), read, seed).tallies
    names = scoring.MAIN[options.task]
    right, totals = np.stack([tallies[name] for name in names], -1)
    return Outcome(probe.name, right, totals=totals, metrics=np.array(names))
