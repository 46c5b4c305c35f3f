"""Digests of what a trial takes from files and from its user's code."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from jaxvec.config import loading
from jaxvec.data.text.corpus import Corpus
from jaxvec.runs.reading import Run
from jaxvec.sweeps.store import BY_CONTENT, Store
from jaxvec.vectors import stored

if TYPE_CHECKING:
    from jaxvec.runs.fingerprints import Fingerprint

Digests = dict[str, str | None]


class InputDigests:
    """Computes them once for all the seeds of a setting."""

    def __init__(self, store: Store) -> None:
        self._store, self._found = store, dict[str, tuple[Digests, Digests]]()
        self._entries = [each for each in store.entries() if each.inputs.get("functions_sha256")]
        self._renamed: dict[str, str] = {}  # From a digest in the folder, to today's.

    def of(
        self, options: Mapping[str, Any], settings: Mapping[str, Any], corpus: Corpus
    ) -> tuple[Digests, Digests]:
        """Those of the code and of --init_from as they are now, and all that name the trial.

        Args:
          options: the trial's, for `train`.
          settings: the same as its entry has them.
          corpus: encoded.
        """
        plain = {n: x if isinstance(x, str | int | float) else id(x) for n, x in options.items()}
        key = repr([corpus.digest, plain | {"seed": None}])
        if key not in self._found:
            self._found[key] = self._computed(Run.of(corpus, options), settings, corpus)
        return self._found[key]

    def _computed(
        self, run: Run, settings: Mapping[str, Any], corpus: Corpus
    ) -> tuple[Digests, Digests]:
        now = {"init_sha256": run.pretrained and run.pretrained.digest(), "functions_sha256": None}
        named = {"corpus_sha256": corpus.digest, **now}
        if not run.config.has_user_code:
            return now, named
        from jaxvec.runs.fingerprints import Fingerprint
        from jaxvec.runs.trainer import Trainer

        with loading.running(run.config.plugs):
            fingerprint = Fingerprint(run.config, lambda: Trainer.of(run, corpus))
            name = self._name(fingerprint, settings)
        return now | {"functions_sha256": fingerprint.sha256}, named | {"functions_sha256": name}

    def _name(self, fingerprint: "Fingerprint", settings: Mapping[str, Any]) -> str:
        """Code that has not changed keeps its digest in the folder when a library is upgraded."""
        from jaxvec.runs.fingerprints import is_traced_as_now

        digest, records = fingerprint.sha256, list(self._records(settings))
        exact = (
            name for name, record in records if digest in (name, record.get("functions_sha256"))
        )
        alike = (
            name
            for name, record in records
            if self._renamed.get(name, digest) == digest
            if not is_traced_as_now(record) and fingerprint.matches(record)
        )
        name = next(exact, None) or next(alike, digest)
        self._renamed[name] = digest
        return name

    def _records(self, settings: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        """The digests and records of the folder's trials with these settings, under any seed."""
        compared = settings.keys() - {"seed", *BY_CONTENT}
        for entry in self._entries:
            same = all(
                entry.settings.get(name, settings[name]) == settings[name] for name in compared
            )
            if same and (record := stored.read_record(self._store.workdir(entry.trial))):
                yield entry.inputs["functions_sha256"], record
