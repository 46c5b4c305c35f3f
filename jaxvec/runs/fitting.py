"""Trains from a run's start or its checkpoint, with its metrics, scores, callback and saves."""

import functools
import json
from collections.abc import Callable, Hashable, Mapping
from numbers import Real
from typing import Any

import jax
import numpy as np

from jaxvec._io import objects, owned, progress
from jaxvec.config import loading
from jaxvec.data.window import kept_share
from jaxvec.errors import JaxvecError, NothingLearnedError, Stopped
from jaxvec.runs import metrics, record, resuming
from jaxvec.runs.metrics import MetricWriter
from jaxvec.runs.trainer import Trainer
from jaxvec.training import devices, hosts, loop, monitor, saving
from jaxvec.training.loop import Checkpoint, Loop, LoopAction
from jaxvec.training.rounds import Layout
from jaxvec.training.step import State
from jaxvec.vectors.space import Vectors


def fit(trainer: Trainer, programs: tuple[str, ...] | None) -> tuple[Vectors, BaseException | None]:
    """The vectors, and an error that has to wait until they are written.

    `programs` are digests of the user's code, on which all processes must agree.
    """
    run, config, settings = trainer.run, trainer.config, _loop(trainer, programs)
    seconds = config.runtime.checkpoint_seconds if run.folder else None
    late: BaseException | None = None
    with hosts.together(config.hosts.several), saving.saver(resuming.writer(run), seconds) as saver:
        start = trainer.initial_state()
        initial = _sampled_tables(start)
        checkpoint = resuming.first_checkpoint(trainer, start, programs)
        del start
        words = _place(trainer, settings, checkpoint.round)["words"]
        with metrics.writer(run.output, config.watch.tensorboard, words) as writer:
            if checkpoint.round == settings.rounds:  # It was killed while it wrote its vectors.
                return trainer.vectors(checkpoint.state, writer.history()), None
            checkpoint = _train(trainer, settings, checkpoint, saver, writer)
        _refuse_unlearned(trainer, initial, checkpoint.state)
        try:
            saver.save(checkpoint)
            saver.wait()
        except JaxvecError as error:  # The vectors may still fit.
            late = JaxvecError(f"The vectors are saved, but not their checkpoint. {error}")
    if saver.signal:
        late = Stopped(settings.epochs, saver.signal)
    return trainer.vectors(checkpoint.state, writer.history()), late


def _loop(trainer: Trainer, programs: tuple[str, ...] | None) -> Loop:
    config, count = trainer.config, trainer.config.runtime.devices or 1
    mesh = devices.mesh(count, across_hosts=config.hosts.several)
    split = count > 1 and config.runtime.parallel == "exact"
    return Loop(
        trainer.chunking(),
        Layout(mesh, split, tuple(trainer.padding.items())),
        config.optimizer.epochs,
        config.optimizer.seed,
        trainer.compiler_options,
        steady=trainer.model.data != "cooccurrence" and not trainer.run.pretrained,
        user_code_key=_user_code_key(trainer, programs) if config.has_user_code else None,
    )


def _user_code_key(trainer: Trainer, programs: tuple[str, ...] | None) -> Hashable:
    """Equal for runs that differ only in their seed, as a sweep's trials do."""
    if not programs or "seed" in trainer.model.field_values():
        return object()
    options = record.recorded_options(trainer.config, ["seed"])
    machine = trainer.config.runtime.parallel, jax.config.jax_enable_x64  # type: ignore[attr-defined]
    return programs, json.dumps(options), trainer.data.source.digest, machine


def _place(trainer: Trainer, settings: Loop, rounds_done: int) -> dict[str, Any]:
    """Progress is in words of the corpus before subsampling, as the C tools count them."""
    words = settings.epochs * trainer.source.tokens * rounds_done / settings.rounds
    return {"epoch": rounds_done / settings.chunking.chunks, "words": round(words)}


def _train(
    trainer: Trainer, settings: Loop, start: Checkpoint, saver: saving.Saver, writer: MetricWriter
) -> Checkpoint:
    watch, shown, chunks = trainer.config.watch, trainer.run.shown, settings.chunking.chunks
    place, on_pause = functools.partial(_place, trainer, settings), _watcher(trainer, writer)

    def on_report(report: monitor.Report) -> None:
        row = place(report.round) | {"seconds": report.seconds}
        row |= {"words_per_second": row["words"] / report.seconds, "loss": report.loss}
        writer.write(owned.METRICS, row)
        show(row["words"], progress.remark_on(row))

    progress.say(f"Resuming at epoch {start.round / chunks:.2f}.", shown and start.round > 0)
    every = max(1, round(watch.score_every * chunks))
    pauses = range(every, settings.rounds, every) if watch.pauses else ()
    with progress.bar(place(settings.rounds)["words"], place(start.round)["words"], shown) as show:
        if not start.round:
            on_pause(start.state, place(0))
        rounds = loop.train(trainer.learner, settings, start, on_report, saver.action, pauses)
        for checkpoint, action, paused in rounds:
            if action and checkpoint.round < settings.rounds:
                saver.save(checkpoint)
            try:
                if paused:
                    on_pause(checkpoint.state, place(checkpoint.round))
            except Exception:  # A callback's mistake must not cost the training so far.
                if not action or checkpoint.round == settings.rounds:
                    saver.save(checkpoint)
                saver.wait()
                raise
            if checkpoint.round == settings.rounds:
                break
            if action == LoopAction.STOP:
                saver.wait()
                raise Stopped(checkpoint.round / chunks, saver.signal)
            checkpoint = start  # Lets go of the tables, which are as large as the devices'.
    return checkpoint


def _watcher(trainer: Trainer, writer: MetricWriter) -> Callable[[State, dict[str, Any]], None]:
    """Scores a state and calls the callback. The start is scored too, but has no callback."""
    config, score = trainer.config, None
    if (callback := config.plug("callback")) is not None:
        loading.refuse_signature(callback, "The callback", "vectors", "metrics")
    if config.watch.scored and trainer.run.leader:
        from jaxvec.runs import validation  # SciPy's statistics are slow to import.

        score = validation.scorer(trainer)

    def on_pause(state: State, place: dict[str, Any]) -> None:
        calls = callback and place["words"] and trainer.run.leader
        if not score and not calls:
            return
        vectors = trainer.vectors(jax.tree.map(_read_only, state), writer.history())
        scores = score(vectors) if score else {}
        if calls:
            latest = writer.rows[owned.METRICS][-1:] or [{}]
            scores |= _returned_scores(callback(vectors, latest[0] | place | scores))
        if scores:
            writer.write(owned.SCORES, place | scores)
            progress.say_scores(place["epoch"], scores, trainer.run.shown)

    return on_pause


def _read_only(array: Any) -> np.ndarray:
    """A callback shares the arrays with the checkpoint that is being saved."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view


def _returned_scores(returned: Any) -> dict[str, float]:
    """The numbers in a dict that a callback returns, other than the metrics that it was given."""
    named = returned.items() if isinstance(returned, Mapping) else ()
    scalars = {str(name): objects.scalar(value) for name, value in named}
    taken = "epoch", "words", "seconds", "words_per_second", "loss"
    return {n: float(x) for n, x in scalars.items() if isinstance(x, Real) and n not in taken}


def _sampled_tables(state: State) -> dict[str, np.ndarray]:
    return monitor.sampled({name: table.values for name, table in state.tables.items()})


def _refuse_unlearned(trainer: Trainer, initial: dict[str, np.ndarray], state: State) -> None:
    config, known = trainer.config, trainer.source.vocabulary
    # Earlier vectors have learned already, and may be meant to move only a little.
    if trainer.run.pretrained or monitor.has_learned(initial, _sampled_tables(state), known):
        return
    if config.is_users("model"):  # Its vectors may come from its dense parameters.
        ends = (trainer.vectors(each).matrix for each in (trainer.initial_state(), state))
        before, after = (monitor.sampled({"vectors": each}) for each in ends)
        if monitor.has_learned(before, after, known):
            return
    remedy = "Use more text or --epochs, or a higher --learning_rate."
    if config.is_users("loss") or config.is_users("model"):
        remedy += " Check that your loss has a gradient where all scores are 0."
    if (kept := kept_share(known.counts, config.window.sample)) < 0.05:
        remedy = f"Subsampling keeps {kept:.2%} of the tokens. Raise --sample, or use --sample=0."
    raise NothingLearnedError(
        f"The run learned nothing: its vectors are as they began, and were not saved. {remedy}"
    )
