"""The public calls: a run from its corpus to its vectors, and the views of its data.

JAX is imported only by the models that train, so counting and factorising never wait for it.
"""

import importlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxvec import progress, record
from jaxvec.config import COUNTED, TEXT_ONLY, CacheOptions, Config, CorpusOptions, WindowOptions
from jaxvec.errors import JaxvecError
from jaxvec.files import PathLike, path_of
from jaxvec.recipes import Fitted, Job, counts
from jaxvec.text.corpus import Corpus, Source, encode, paths_in
from jaxvec.vectors import workdir as folders
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors

if TYPE_CHECKING:
    from jaxvec.pipeline.stream import Stream

_RECIPES = {
    "skipgram": "word2vec",
    "cbow": "word2vec",
    "glove": "glove",
    "ppmi": "factors",
    "svd": "factors",
}
_READING = [*CorpusOptions.names(), *WindowOptions.names()]
_STREAMING = [*_READING, "negatives", "noise_exponent", "epochs", "seed", "batch_size"]
COUNTING = [*_READING, *CacheOptions.names(), "seed", "progress"]


def train(
    corpus: Source | Cooccurrence, workdir: PathLike | None = None, **options: Any
) -> Vectors:
    """Trains word vectors.

    Args:
      corpus: a file, folder, glob or name, a list of those, or any iterable of token lists. The
        models that count also take a `Cooccurrence`.
      workdir: a folder for the config, metrics, checkpoint and vectors. If it already holds this
        very run, finished, that is returned. With None only the cache of counts is written.
      **options: any flag of `jaxvec train`; `docs/options.md` lists them.
    """
    config, foreign = _config(corpus, options)
    recipe = importlib.import_module(f"jaxvec.recipes.{_RECIPES[config.model.model]}")
    tokenizer = None if foreign else config.corpus.tokenizer
    if workdir is None:
        source = _read(config, corpus, None)
        data = _data(config, source)
        config = recipe.resolve(config, data)
        return _vectors(
            config, source, recipe.fit(config, data, Job(None, lambda _: None)), tokenizer
        )

    folder = path_of(workdir)
    with folders.locked(folder):
        known = record.options_of(config, foreign).items()
        record.refuse_other_run(folder, {name: value for name, value in known if value is not None})
        source = _read(config, corpus, folder)
        record.refuse_other_run(folder, {}, source.digest)
        data = _data(config, source)
        config = recipe.resolve(config, data)
        facts = record.record_of(config, foreign, source, paths_in(corpus))
        record.refuse_other_run(folder, facts["options"])
        if folders.finished(folder):
            progress.say(f"{folder} already holds this run.", config.runtime.progress)
            return folders.load(folder)

        folders.start(folder, facts)
        job = Job(folder, lambda metrics: folders.append_metrics(folder, metrics))
        fitted = recipe.fit(config, data, job)
        vectors = _vectors(config, source, fitted, tokenizer)
        folders.finish(folder, vectors, source.vocabulary.counts, fitted.contexts)
        if fitted.tables:
            from jaxvec.training import checkpoints  # Orbax is slow to import.

            words = config.optimizer.epochs * source.tokens
            checkpoints.save(folder / folders.CHECKPOINTS, words, fitted.tables)
        return vectors


def cooccurrence(corpus: Source, **options: Any) -> Cooccurrence:
    """Counts how often each word has each context, or finds those counts in the cache.

    Takes `train`'s options for the corpus, the window and the cache, and `seed`. The defaults are
    GloVe's: a window of 15, weights of 1/distance and no subsampling.
    """
    _refuse_others(options, COUNTING, "counting")
    config, foreign = _config(corpus, {**options, "model": "glove"})
    encoded = _read(config, corpus, None)
    assert isinstance(encoded, Corpus)
    return counts.of_corpus(config, encoded, None if foreign else config.corpus.tokenizer)


def read_cooccurrence(
    path: PathLike, vocab: PathLike | None = None, **options: Any
) -> Cooccurrence:
    """Reads Stanford GloVe's `cooccurrence.bin`, shuffled or not, or the one in a folder.

    `vocab` is by default the `vocab.txt` beside it. The keywords are CacheOptions.
    """
    return counts.of_files(
        path_of(path), path_of(vocab) if vocab else None, CacheOptions.of(options)
    )


def batches(corpus: Source, **options: Any) -> "Stream":
    """The seeded (center, context, negatives) batches of a corpus, for a trainer of your own.

    Takes `train`'s options for the corpus, the window and the noise, and `epochs` and `seed`.
    Here `batch_size` counts pairs.
    """
    from jaxvec.recipes import word2vec

    config, _ = _config(corpus, options)
    _refuse_others(options, _STREAMING, "a stream of batches")
    return word2vec.stream(config, encode(corpus, config.corpus))


def _refuse_others(options: Mapping[str, Any], allowed: Collection[str], purpose: str) -> None:
    for name in options.keys() - allowed:
        raise JaxvecError(f"{name} does not apply to {purpose}. Leave it out.")


def _config(corpus: Source | Cooccurrence, options: Mapping[str, Any]) -> tuple[Config, list[str]]:
    """The config, and the options that mean nothing for this kind of corpus."""
    config = Config.of(options)
    foreign, reason = [] if paths_in(corpus) else TEXT_ONLY, "Token lists are taken verbatim"
    if isinstance(corpus, Cooccurrence):
        foreign, reason = _READING, "The counts are already made"
        if config.model.model not in COUNTED:
            raise JaxvecError(
                f"--model={config.model.model} needs text. Counts train {', '.join(COUNTED)}."
            )
    for name in options.keys() & foreign:
        raise JaxvecError(f"{reason}, so {name} does not apply.")
    return config, foreign


def _read(
    config: Config, corpus: Source | Cooccurrence, scratch: Path | None
) -> Corpus | Cooccurrence:
    if isinstance(corpus, Cooccurrence):
        return corpus
    encoded = encode(corpus, config.corpus, scratch)
    progress.say(encoded.describe(), config.runtime.progress)
    return encoded


def _data(config: Config, source: Corpus | Cooccurrence) -> Corpus | Cooccurrence:
    """What the model learns from."""
    words = len(source.vocabulary.words)
    if config.model.model == "svd" and config.model.dim > words:
        raise JaxvecError(
            f"--dim={config.model.dim} is above the {words:,} words of the vocabulary, and an SVD "
            "has no more directions than that. Lower --dim or --min_count."
        )
    if config.model.model in COUNTED and isinstance(source, Corpus):
        return counts.of_corpus(config, source, None)
    return source


def _vectors(
    config: Config, source: Corpus | Cooccurrence, fitted: Fitted, tokenizer: str | None
) -> Vectors:
    matrix = fitted.words + fitted.contexts if config.model.add_context else fitted.words
    return Vectors(source.vocabulary.words, matrix, tokenizer)
