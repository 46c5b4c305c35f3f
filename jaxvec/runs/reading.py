"""How a run reads its corpus, which depends on its model and its contexts."""

import dataclasses
import functools
import hashlib

from jaxvec._io import progress
from jaxvec.config.run import BAGS, BY_LINE
from jaxvec.data.text import pairs, vocabulary
from jaxvec.data.text.corpus import Corpus, Source, encode
from jaxvec.data.text.phrases import Passes
from jaxvec.recipes import Job
from jaxvec.runs.config import Config


def way(config: Config) -> tuple:
    """Equal for configs under which one source gives the same corpus."""
    model, context = config.model.model, config.paired and config.window.context
    return config.corpus, config.model.init_from, model in BY_LINE and model, context


def read(config: Config, source: Source, job: Job) -> Corpus:
    if isinstance(source, Corpus):
        return source
    say = functools.partial(progress.say, shown=config.runtime.progress and job.leader)
    if config.paired:
        trees = config.window.context == "dependency"
        corpus: Corpus = pairs.encode(source, config.corpus, trees, job.output, say)
    else:
        corpus = _text(config, source, job)
    say(corpus.describe())
    return corpus


def _text(config: Config, source: Source, job: Job) -> Corpus:
    model = config.model.model
    known: Passes = ()
    choose: vocabulary.Chooser = vocabulary.every if model in BAGS else vocabulary.choose
    if job.earlier:  # Its words were made with its phrases.
        choose, trained = vocabulary.grown(job.earlier.rows), job.earlier.vectors.trained
        known = trained.phrases if trained and not config.corpus.phrases else ()
    between = "\n" * (model == "skip_thought")  # A file's end is a document's too.
    corpus = encode(source, config.corpus, job.output, choose, known, between)
    if model not in BY_LINE:
        return corpus
    # Empty lines count for these models, so they are part of what was read.
    digest = hashlib.sha256(corpus.digest.encode() + corpus.filled.tobytes()).hexdigest()
    return dataclasses.replace(corpus, digest=digest)
