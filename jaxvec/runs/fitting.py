"""Runs a trained model from its start or its checkpoint, with its metrics, scores and saves."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from jaxvec._io import owned, progress
from jaxvec.config.run import PREDICTING
from jaxvec.config.user_losses import BUILT_IN
from jaxvec.data.blocks import Chunking
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.data.window import kept_share
from jaxvec.errors import JaxvecError, NothingLearnedError, Stopped
from jaxvec.recipes import Fitted, Job
from jaxvec.runs import hardware, resuming
from jaxvec.runs.config import Config
from jaxvec.runs.metrics import journal
from jaxvec.training import hosts, loop, monitor, saving
from jaxvec.training.loop import State, Wish
from jaxvec.training.rounds import Trainer
from jaxvec.training.step import Table, Tables


class Training(NamedTuple):
    """What a recipe hands over."""

    trainer: Trainer
    vocabulary: Vocabulary
    digest: str  # Of the data.
    feed: Chunking
    feed_of: Callable[[Corpus], Chunking] | None  # For held-out text.
    start: Callable[[], dict[str, np.ndarray]]
    result: Callable[[Tables], Fitted]


def run(config: Config, training: Training, job: Job) -> Fitted:
    trainer, feed = training.trainer, training.feed
    options, dim = config.optimizer, config.model.dim
    layout = hardware.layout(config, max(width for _, width in trainer.model.shapes(dim).values()))
    steady = config.model.model in PREDICTING and not job.earlier
    small = config.runtime.parallel == "replicas" or config.model.model == "skip_thought"
    small &= config.model.objective != "softmax"
    plan = loop.Plan(
        trainer,
        feed,
        layout,
        options.epochs,
        options.seed,
        config.runtime.deterministic,
        steady,
        small,
    )
    seconds = config.runtime.checkpoint_seconds if job.folder else None

    with (
        hosts.together(config.hosts.several),
        saving.saver(resuming.writer(job), seconds) as saver,
    ):
        state = _start(training)
        initial = monitor.sampled(state.tables)
        state = resuming.saved_state(config, job, training.digest) or state
        if state.round == plan.rounds:  # It was killed while it wrote its vectors.
            return training.result(state.tables)
        state = _train(config, training, job, plan, state, saver)
        # Earlier vectors have learned already, and may be meant to move only a little.
        if not job.earlier and not monitor.has_learned(initial, state.tables, training.vocabulary):
            raise _learned_nothing(config, training.vocabulary)
        late: BaseException | None = None
        try:
            saver.save(state)
            saver.wait()
        except JaxvecError as error:  # The vectors may still fit.
            late = JaxvecError(f"The vectors are saved, but not their checkpoint. {error}")
    if saver.signal:
        late = Stopped(plan.epochs, saver.signal)
    return training.result(state.tables)._replace(then_raise=late)


def _train(
    config: Config, training: Training, job: Job, plan: loop.Plan, start: State, saver: saving.Saver
) -> State:
    """Progress is in words of the corpus before subsampling, as the C tools count them."""
    total, chunks = plan.epochs * int(training.vocabulary.counts.sum()), plan.feed.chunks
    shown = config.runtime.progress and job.leader
    score = job.scorer and job.leader and config.watch.scored and job.scorer(config, training, job)

    def place(done: int) -> dict[str, Any]:
        return {"epoch": done / chunks, "words": round(total * done / plan.rounds)}

    def on_report(report: monitor.Report) -> None:
        row = place(report.round) | {"seconds": report.seconds}
        row |= {"words_per_second": row["words"] / report.seconds, "loss": report.loss}
        log.write(owned.METRICS, row)
        show(row["words"], progress.remark_on(row))

    def on_pause(state: State) -> None:
        if score:
            scores = score(state.tables)
            log.write(owned.SCORES, place(state.round) | scores)
            progress.say_scores(state.round / chunks, scores, shown)

    progress.say(f"Resuming at epoch {start.round / chunks:.2f}.", shown and start.round > 0)
    words = place(start.round)["words"]
    every = max(1, round(config.watch.score_every * chunks))
    pauses = range(every, plan.rounds, every) if config.watch.scored else ()
    with (
        journal(job.output, config.watch.tensorboard, words) as log,
        progress.bar(total, words, shown) as show,
    ):
        if not start.round:
            on_pause(start)
        for state, wish, paused in loop.train(plan, start, on_report, saver.wish, pauses):
            if wish and state.round < plan.rounds:
                saver.save(state)
            if paused:
                on_pause(state)
            if state.round == plan.rounds:
                break
            if wish == Wish.STOP:
                saver.wait()
                raise Stopped(state.round / chunks, saver.signal)
            state = start  # Lets go of the tables, which are as large as the devices'.
    return state


def _learned_nothing(config: Config, known: Vocabulary) -> NothingLearnedError:
    remedy = "Use more text or --epochs, or a higher --learning_rate."
    if config.model.loss not in BUILT_IN:
        remedy += " Check that your loss has a gradient where all scores are 0."
    if (kept := kept_share(known.counts, config.window.sample)) < 0.05:
        remedy = f"Subsampling keeps {kept:.2%} of the tokens. Raise --sample, or use --sample=0."
    return NothingLearnedError(
        f"The run learned nothing: its vectors are as they began, and were not saved. {remedy}"
    )


def _start(training: Training) -> State:
    init = training.trainer.descent.optimizer.init
    return State({name: Table(each, init(each.shape)) for name, each in training.start().items()})
