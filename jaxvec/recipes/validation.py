"""Held-out loss and evaluation scores, while a run trains."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from jaxvec.config import Config
from jaxvec.recipes import Job
from jaxvec.text import vocabulary
from jaxvec.text.corpus import encode
from jaxvec.training import held_out
from jaxvec.training.step import Tables
from jaxvec.vectors.space import Vectors

if TYPE_CHECKING:
    from jaxvec.recipes.session import Training

Scores = dict[str, float | None]


def scorer(config: Config, training: "Training", job: Job) -> Callable[[Tables], Scores] | None:
    """None if nothing was asked for."""
    watch, feed = config.watch, None
    if not watch.scored:
        return None
    if watch.held_out:
        same_words = vocabulary.fixed(training.vocabulary.words)
        feed = training.feed_of(encode(watch.held_out, config.corpus, job.output, same_words))

    def score(tables: Tables) -> Scores:
        scores: Scores = {}
        if feed:
            scores["held_out_loss"] = held_out.mean_loss(training.trainer, tables, feed)
        if watch.similarity or watch.analogy:
            from jaxvec.evaluation.scores import evaluate  # SciPy's statistics are slow to import.

            vectors = Vectors(
                training.vocabulary.words, training.result(tables).vectors, job.tokenizer
            )
            sets = {"similarity": watch.similarity, "analogy": watch.analogy}
            for each in evaluate(vectors, restrict_vocab=watch.restrict_vocab, **sets):
                scores[f"{each.dataset}/{each.metric}"] = each.value
        return scores

    return score
