"""Digests of what a trial takes from files and from its user's code."""

from collections.abc import Mapping
from typing import Any

from jaxvec.config import loading
from jaxvec.data.text.corpus import Corpus
from jaxvec.runs.reading import Run
from jaxvec.sweeps.store import Store
from jaxvec.vectors import stored

Digests = dict[str, str | None]


class Known:
    """Computes them once for all the seeds of a setting."""

    def __init__(self, store: Store) -> None:
        self._found: dict[str, tuple[Digests, Digests]] = {}
        entries = (each for each in store.entries() if each.inputs.get("functions_sha256"))
        # For each version of the code in the folder, the records of its trials.
        self._records = [
            (entry.inputs["functions_sha256"], record)
            for entry in entries
            if (record := stored.read_record(store.workdir(entry.trial)))
        ]

    def digests(self, options: Mapping[str, Any], corpus: Corpus) -> tuple[Digests, Digests]:
        """Those of the code and of --init_from as they are now, and all that name the trial.

        Code that has not changed keeps its name in the folder when a library is upgraded.
        """
        plain = {n: x if isinstance(x, str | int | float) else id(x) for n, x in options.items()}
        key = repr([corpus.digest, plain | {"seed": None}])
        if key not in self._found:
            self._found[key] = self._computed(Run.of(corpus, options), corpus)
        return self._found[key]

    def _computed(self, run: Run, corpus: Corpus) -> tuple[Digests, Digests]:
        now = {"init_sha256": run.pretrained and run.pretrained.digest(), "functions_sha256": None}
        named = {"corpus_sha256": corpus.digest, **now}
        if not run.config.has_user_code:
            return now, named
        from jaxvec.runs.fingerprints import Fingerprint, is_traced_as_now
        from jaxvec.runs.trainer import Trainer

        with loading.running(run.config.plugs):
            fingerprint = Fingerprint(run.config, lambda: Trainer.of(run, corpus))
            name = digest = fingerprint.sha256
            for earlier, record in self._records:
                renamed = record.get("functions_sha256") == digest != earlier
                if renamed or (not is_traced_as_now(record) and fingerprint.matches(record)):
                    name = earlier
                    break
        return now | {"functions_sha256": digest}, named | {"functions_sha256": name}
