"""Held-out loss and evaluation scores, while a run trains."""

from collections.abc import Callable

from jaxvec.config.runtime import ScoreOptions
from jaxvec.config.tools import EvaluationOptions
from jaxvec.data.text import vocabulary
from jaxvec.data.text.corpus import encode
from jaxvec.downstream import sentences
from jaxvec.evaluation import outcomes, scores
from jaxvec.runs import counts
from jaxvec.runs.trainer import Trainer
from jaxvec.training import held_out
from jaxvec.vectors.space import Vectors

Scores = dict[str, float | None]


def scorer(trainer: Trainer) -> Callable[[Vectors], Scores]:
    """Reads every file now, so that none fails a run later."""
    config, watch, chunking = trainer.config, trainer.config.watch, None
    sets = outcomes.read_sets(watch, "utf-8", config.runtime.progress)
    how = EvaluationOptions(**ScoreOptions.within(watch))
    if watch.held_out:
        same_words = vocabulary.fixed(trainer.data.vocabulary.words)
        reading, scratch = config.replace(max_tokens=None).corpus, trainer.run.output
        text = encode(watch.held_out, reading, scratch, same_words, trainer.source.phrases, "\n")
        chunking = trainer.chunking(counts.if_needed(config, text))

    def score(vectors: Vectors) -> Scores:
        values: Scores = {}
        if chunking:
            with trainer.traces():
                values["held_out_loss"] = held_out.mean_loss(
                    trainer.learner, vectors.params, chunking
                )
        for each in (
            scores.summarised(outcomes.measure(vectors, sets, how, sentences.encode))
            if sets
            else ()
        ):
            values[f"{each.dataset}/{each.metric}"] = each.value
        return values

    return score
