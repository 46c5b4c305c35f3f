"""One run, from its corpus to its vectors, in its workdir if it has one."""

import importlib
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from jaxvec._io import owned, progress
from jaxvec.config import user_losses
from jaxvec.config.run import COUNTED
from jaxvec.data.text import pairs
from jaxvec.data.text.corpus import Corpus, Source
from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.errors import FailedRunError, JaxvecError
from jaxvec.recipes import Fitted, Job
from jaxvec.runs import counts, record, workdir
from jaxvec.runs.config import Config
from jaxvec.runs.pretrained import Earlier
from jaxvec.runs.reading import read
from jaxvec.vectors import stored
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors

_RECIPES = {
    "skipgram": "word2vec",
    "cbow": "word2vec",
    "doc2vec": "doc2vec",
    "skip_thought": "skip_thought",
    "bow": "bags",
    "tfidf": "bags",
    "glove": "glove",
    "ppmi": "factors",
    "svd": "factors",
}


def run(config: Config, foreign: list[str], corpus: Source | Cooccurrence, job: Job) -> Vectors:
    """`foreign` are the options that mean nothing for this kind of corpus."""
    with workdir.locked(job.output) if job.output else nullcontext():
        given = record.options_of(config, foreign)
        before = workdir.standing(job.folder) if job.folder else None
        inputs = record.inputs_of(config, job.earlier) if job.folder else {}
        if job.folder and before:
            record.refuse_other_options(job.folder, before, given)
        source = corpus if isinstance(corpus, Cooccurrence) else read(config, corpus, job)
        if job.folder and before:
            config = config.fill(**{name: before["options"][name] for name in before["automatic"]})
            record.refuse_other_inputs(
                job.folder, before, inputs | _loss_as_used(config), source.digest
            )
            if stored.finished(job.folder):
                progress.say(f"{job.folder} already holds this run.", config.runtime.progress)
                return stored.load(job.folder, config.model.loss)
            config = _with_stored_devices(config, before["runtime"])

        job = job._replace(phrases=source.phrases, scorer=_scorer)
        if job.earlier:
            _say_shared(config, job.earlier, source.vocabulary)
        recipe = importlib.import_module(f"jaxvec.recipes.{_RECIPES[config.model.model]}")
        data = _data(config, source)
        config = recipe.resolve(config, data)
        if job.output:
            facts = record.record_of(given, record.options_of(config, foreign), source)
            facts |= inputs | _loss_as_used(config)
            _record(job.output, config, before, facts | {"tokenizer": job.tokenizer})
        try:
            fitted = recipe.fit(config, data, job)
        except FailedRunError:
            if job.output:  # Nothing here is worth resuming, so the workdir is free again.
                workdir.set_aside(job.output)
            raise
        if isinstance(source, pairs.Pairs) and job.output:
            workdir.write_json(job.output / owned.CONTEXT_WORDS, source.contexts.words)
        return _finish(config, fitted.terms or source.vocabulary, fitted, job)


def _loss_as_used(config: Config) -> dict[str, str | None]:
    """A digest of a user's loss with the run's own numbers of negatives, on which it may branch."""
    if not user_losses.bound(config.model.loss, config.own):
        return {}
    from jaxvec.recipes import descent

    return {"loss_sha256": getattr(descent.loss_of(config), "computation", None)}


def _scorer(*arguments: Any) -> Any:
    from jaxvec.runs import validation

    return validation.scorer(*arguments)


def _with_stored_devices(config: Config, before: Mapping[str, Any]) -> Config:
    """On the same hardware the same command goes on as it began, however busy the machine is."""
    now, runtime = record.runtime_of(config), config.runtime
    same = all(now.get(name) == before.get(name) for name in ("backend", "available", "processes"))
    if not same or runtime.devices or runtime.parallel:
        return config
    return config.fill(devices=before["devices"], parallel=before["parallel"])


def _say_shared(config: Config, earlier: Earlier, known: Vocabulary) -> None:
    if not (shared := len(earlier.shared(known.words)[0])):
        raise JaxvecError(
            f"No word of the corpus is in --init_from: it has {known.words[0]!r}, and they have "
            f"{earlier.vectors.words[0]!r}. If the case differs, use --tokenizer=whitespace."
        )
    text = f"{shared:,} of the {len(known.words):,} words start from {config.model.init_from}."
    progress.say(text, config.runtime.progress)


def _data(config: Config, source: Corpus | Cooccurrence) -> Corpus | Cooccurrence:
    """What the model learns from."""
    if config.model.model in COUNTED and isinstance(source, Corpus):
        return counts.of_corpus(config, source, None)
    return source


def _record(
    folder: Path, config: Config, before: Mapping[str, Any] | None, facts: dict[str, Any]
) -> None:
    runtime = record.runtime_of(config)
    if not before:
        workdir.set_aside(folder)
        workdir.write_record(folder, {**facts, "runtime": runtime})
        if flags := record.flags_of(config, facts["options"], facts["corpus"]["sources"]):
            workdir.write_flags(folder, flags)
    elif before["runtime"] != runtime:
        earlier = [*before.get("earlier_runtimes", []), before["runtime"]]
        workdir.write_record(folder, {**before, "runtime": runtime, "earlier_runtimes": earlier})


def _finish(config: Config, known: Vocabulary, fitted: Fitted, job: Job) -> Vectors:
    if job.earlier:
        known, fitted = _with_absent_words(known, fitted, job.earlier)
    vectors = fitted.result(config, known, job)
    if job.output:
        workdir.finish(job.output, vectors, fitted.arrays(known))
    if fitted.then_raise:
        raise fitted.then_raise
    return vectors


def _with_absent_words(
    known: Vocabulary, fitted: Fitted, earlier: Earlier
) -> tuple[Vocabulary, Fitted]:
    """The earlier words that the corpus lacks follow its own, as they were and with no count."""
    rows = earlier.absent(known.words)

    def longer(own: Any, old: np.ndarray | None) -> Any:
        if own is None:
            return None
        return np.concatenate(
            [own, np.zeros((len(rows), *own.shape[1:]), own.dtype) if old is None else old[rows]],
            dtype=own.dtype,
        )

    words = known.words + earlier.spelled_like(known.words, rows)
    arrays = map(longer, fitted[:3], (earlier.vectors.matrix, earlier.contexts, earlier.biases))
    return Vocabulary(words, longer(known.counts, None)), Fitted._make([*arrays, *fitted[3:]])
