"""One run, from its corpus to its vectors, in its workdir if it has one.

JAX is imported only for the models that train, so counting and factorising never wait for it.
"""

import time
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, cast

from jaxvec._io import owned, progress
from jaxvec._io.files import PathLike, path_of
from jaxvec.config import loading
from jaxvec.data.text import pairs
from jaxvec.data.text.corpus import Source
from jaxvec.errors import FailedRunError, JaxvecError
from jaxvec.runs import counts, metrics, record, results, workdir
from jaxvec.runs.reading import Run
from jaxvec.vectors import stored
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors

Record = Mapping[str, Any]


def train(
    corpus: Source | Cooccurrence, workdir: PathLike | None = None, **options: Any
) -> Vectors:
    """Trains word vectors.

    Args:
      corpus: a file, folder, glob or name, a list of those, or any iterable of token lists. The
        models that count also take a `Cooccurrence`.
      workdir: a folder for the config, metrics, checkpoints and vectors. If it already holds this
        very run, that is resumed or returned. With None only the cache of counts is written.
      **options: any flag of `jaxvec train`, which `docs/options.md` lists. `model`, `loss`,
        `optimizer`, `sampler`, `schedule` and `callback` also take your own objects.

    Returns:
      The vectors, with the run's `history` and the model's `params`.
    """
    loading.forget_files()
    return perform(corpus, workdir, options)


def perform(
    corpus: Source | Cooccurrence,
    folder: PathLike | None,
    options: Mapping[str, Any],
    planned: Record | None = None,
) -> Vectors:
    """`train`. A sweep gives the digests that it `planned` the run with, which must still hold."""
    run = Run.of(corpus, options)._replace(folder=None if folder is None else path_of(folder))
    if not run.folder and run.config.watch.tensorboard:
        raise JaxvecError("tensorboard needs a workdir to write to.")
    if run.config.hosts.several:
        from jaxvec.training import hosts

        run = run._replace(leader=hosts.join(run.config.hosts, run.config.runtime.devices))
    with (
        loading.running(run.config.plugs),
        workdir.locked(run.output) if run.output else nullcontext(),
    ):
        return _in_workdir(run, corpus, planned)


def _in_workdir(run: Run, corpus: Source | Cooccurrence, planned: Record | None) -> Vectors:
    given = record.recorded_options(run.config, run.inapplicable)
    if before := workdir.standing(run.folder) if run.folder else None:
        assert run.folder
        record.refuse_other_options(run.folder, before, given, run.config)
    fingerprint, trainer, programs = None, cast("Trainer", None), None
    if run.config.has_user_code and (run.folder or run.config.hosts.several):
        from jaxvec.runs.fingerprints import Fingerprint

        # It traces a user's loss now, so a broken one fails before the corpus is read.
        fingerprint = Fingerprint(run.config, lambda: trainer)
    source = run.read(corpus)
    inputs = {"init_sha256": run.pretrained and run.pretrained.digest(), "functions_sha256": None}
    finished = bool(before and run.folder and stored.finished(run.folder))
    run = _as_it_began(run, before, source, inputs) if before else run

    if run.config.prototype.trained and (run.config.has_user_code or not finished):
        from jaxvec.runs.trainer import Trainer

        trainer = Trainer.of(run, source)
        run = trainer.run
    if fingerprint:
        inputs, programs = inputs | fingerprint.facts, fingerprint.programs
        if before:
            _refuse_other_code(run, fingerprint.matches(before), finished)
        del fingerprint  # It holds arrays as large as the model.
    if planned and any(inputs[name] != digest for name, digest in planned.items()):
        raise JaxvecError("Your code or --init_from has changed since the sweep began.")
    if finished and run.folder:
        progress.say(f"{run.folder} already holds this run.", run.config.runtime.progress)
        vectors = stored.load(run.folder, run.config.model.loss)
        return results.with_structure(vectors, trainer.learner.structure) if trainer else vectors

    _say_shared(run, source)
    data = None if trainer else counts.if_needed(run.config, source)
    _record(run, before, given, source, inputs)
    try:
        if trainer:
            from jaxvec.runs import fitting

            vectors, late = fitting.fit(trainer, programs)
        else:
            vectors, late = _solved(run, source, data), None
    except FailedRunError:
        if run.output:  # Nothing here is worth resuming, so the workdir is free again.
            workdir.set_aside(run.output)
        raise
    if run.output:
        if isinstance(source, pairs.Pairs):
            workdir.write_json(run.output / owned.CONTEXT_WORDS, source.contexts.words)
        workdir.finish(run.output, vectors)
    if late:
        raise late
    return vectors


def _solved(run: Run, source: Any, data: Any) -> Vectors:
    flags, began = run.config.applicable(), time.perf_counter()
    result = run.config.prototype.configured(flags).solve(data, flags)
    with metrics.writer(run.output) as writer:
        writer.write(owned.METRICS, {**result.metrics, "seconds": time.perf_counter() - began})
    return results.make_vectors(run, source, result, writer.history())


def _as_it_began(run: Run, before: Record, source: Any, inputs: Record) -> Run:
    """Refuses other data, and takes up the stored run's automatic settings.

    On the same hardware it also takes up its devices, however busy the machine is now.
    """
    assert run.folder
    reasons = {
        "the vectors in --init_from were different": before.get(
            "init_sha256", inputs["init_sha256"]
        )
        != inputs["init_sha256"],
        "its corpus was different": before["corpus"]["sha256"] != source.digest,
    }
    record.refuse(run.folder, [reason for reason, holds in reasons.items() if holds])
    config = run.config.fill(**{name: before["options"][name] for name in before["automatic"]})
    if stored.finished(run.folder) and not config.has_user_code:
        return run._replace(config=config)
    now, then = record.describe_runtime(config), before.get("runtime", {})
    same = all(now.get(name) == then.get(name) for name in ("backend", "available", "processes"))
    if same and not config.runtime.devices and not config.runtime.parallel:
        config = config.fill(devices=then["devices"], parallel=then["parallel"])
    return run._replace(config=config)


def _refuse_other_code(run: Run, same: bool | None, finished: bool) -> None:
    """Where that cannot be told, an unfinished run goes on by the names of its functions."""
    assert run.folder
    if same is False:
        record.refuse(
            run.folder, ["its model, loss, schedule, optimiser or sampler computed something else"]
        )
    if same is None and finished:
        record.refuse(
            run.folder, ["a function of yours may have changed, which its record cannot tell"]
        )
    if same is None:
        progress.say(
            "The record cannot tell whether your functions have changed. Going on.", run.leader
        )


def _say_shared(run: Run, source: Any) -> None:
    if not run.pretrained:
        return
    words = source.vocabulary.words
    if not (shared := len(run.pretrained.shared(words)[0])):
        raise JaxvecError(
            f"No word of the corpus is in --init_from: it has {words[0]!r}, and they have "
            f"{run.pretrained.vectors.words[0]!r}. If the case differs, use --tokenizer=whitespace."
        )
    progress.say(
        f"{shared:,} of the {len(words):,} words start from {run.config.model.init_from}.",
        run.shown,
    )


def _record(run: Run, before: Record | None, given: Record, source: Any, inputs: Record) -> None:
    if not (folder := run.output):
        return
    options, runtime = (
        record.recorded_options(run.config, run.inapplicable),
        record.describe_runtime(run.config),
    )
    facts: dict[str, Any] = record.describe_run(given, options, source) | {
        **inputs,
        "tokenizer": run.tokenizer,
    }
    if not before:
        workdir.set_aside(folder)
        workdir.write_record(folder, {**facts, "runtime": runtime})
        if flags := record.command_line(run.config, options, facts["corpus"]["sources"]):
            workdir.write_flags(folder, flags)
        return
    earlier = before.get("earlier_runtimes", [])
    earlier = earlier if before["runtime"] == runtime else [*earlier, before["runtime"]]
    resumed: dict[str, Any] = {**before, **facts, "corpus": before["corpus"], "runtime": runtime}
    resumed["automatic"] = list(dict.fromkeys([*before["automatic"], *facts["automatic"]]))
    workdir.write_record(folder, resumed | ({"earlier_runtimes": earlier} if earlier else {}))
