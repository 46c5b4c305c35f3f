"""Held-out loss and evaluation scores, while a run trains."""

from collections.abc import Callable

from jaxvec.config.runtime import ScoreOptions
from jaxvec.config.tools import EvaluationOptions
from jaxvec.data.text import vocabulary
from jaxvec.data.text.corpus import encode
from jaxvec.downstream import sentences
from jaxvec.evaluation import outcomes, scores
from jaxvec.recipes import Job
from jaxvec.runs.config import Config
from jaxvec.runs.fitting import Training
from jaxvec.training import held_out
from jaxvec.training.step import Tables

Scores = dict[str, float | None]


def scorer(config: Config, training: Training, job: Job) -> Callable[[Tables], Scores]:
    """Reads every file now, so that none fails a run later."""
    watch, feed = config.watch, None
    sets = outcomes.read_sets(watch, "utf-8", config.runtime.progress)
    how = EvaluationOptions(**ScoreOptions.within(watch))
    if watch.held_out and training.feed_of:
        same_words = vocabulary.fixed(training.vocabulary.words)
        reading = config.replace(max_tokens=None).corpus
        feed = training.feed_of(
            encode(watch.held_out, reading, job.output, same_words, job.phrases, "\n")
        )

    def score(tables: Tables) -> Scores:
        values: Scores = {}
        if feed:
            values["held_out_loss"] = held_out.mean_loss(training.trainer, tables, feed)
        if sets:
            vectors = training.result(tables).result(config, training.vocabulary, job)
            for each in scores.summarised(outcomes.measure(vectors, sets, how, sentences.encode)):
                values[f"{each.dataset}/{each.metric}"] = each.value
        return values

    return score
