"""The public calls: a run from its corpus to its vectors, and the views of its data.

JAX is imported only by the models that train, so counting and factorising never wait for it.
"""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from jaxvec._io import forks
from jaxvec._io.files import PathLike, path_of
from jaxvec.config import user_losses
from jaxvec.config.run import COUNTED, TEXT_ONLY, TRAINED, CorpusOptions, WindowOptions
from jaxvec.config.runtime import CacheOptions
from jaxvec.config.tools import EvaluationOptions
from jaxvec.data.text.corpus import Corpus, Source, encode, paths_in
from jaxvec.errors import JaxvecError
from jaxvec.recipes import Job
from jaxvec.runs import counts, reading, run
from jaxvec.runs.config import Config
from jaxvec.runs.pretrained import Earlier
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.space import Vectors

if TYPE_CHECKING:
    from jaxvec.data.stream import Stream
    from jaxvec.evaluation.scores import Subjects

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
      workdir: a folder for the config, metrics, checkpoints and vectors. If it already holds this
        very run, that is resumed or returned. With None only the cache of counts is written.
      **options: any flag of `jaxvec train`; `docs/options.md` lists them.
    """
    user_losses.forget_files()
    config, foreign = _config(corpus, options)
    if config.model.model in TRAINED:
        forks.refuse_inherited_jax()
    if workdir is None and config.watch.tensorboard:
        raise JaxvecError("tensorboard needs a workdir to write to.")
    earlier = Earlier.named(config.model.init_from)
    if earlier:
        dim = earlier.vectors.matrix.shape[1]
        if options.get("dim", dim) != dim:
            raise JaxvecError(f"The vectors in --init_from have dimension {dim}. Leave --dim out.")
        config = config.replace(dim=dim)
    leader = True
    if config.hosts.several:
        from jaxvec.training import hosts

        leader = hosts.join(config.hosts, config.runtime.devices)
    folder = None if workdir is None else path_of(workdir)
    tokenizer = None if foreign else config.applicable().get("tokenizer")
    job = Job(
        folder, leader, corpus.tokenizer if isinstance(corpus, Cooccurrence) else tokenizer, earlier
    )
    return run.run(config, foreign, corpus, job)


def encoded(corpus: Source, **options: Any) -> Corpus:
    """The corpus as `train` would read it under these options, for `train` to take in its place."""
    config, _ = _config(corpus, options)
    return reading.read(
        config, corpus, Job(None, True, None, Earlier.named(config.model.init_from))
    )


def cooccurrence(corpus: Source, **options: Any) -> Cooccurrence:
    """Counts how often each word has each context, or finds those counts in the cache.

    Takes `train`'s options for the corpus, the window and the cache, and `seed`. The defaults are
    GloVe's: a window of 15, weights of 1/distance and no subsampling.
    """
    _refuse_others(options, COUNTING, "counting")
    config, foreign = _config(corpus, {**options, "model": "glove"})
    job = Job(None, True, None if foreign else config.corpus.tokenizer, None)
    return counts.of_corpus(config, reading.read(config, corpus, job), job.tokenizer)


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

    forks.refuse_inherited_jax()
    config, _ = _config(corpus, options)
    _refuse_others(options, _STREAMING, "a stream of batches")
    if config.paired:
        raise JaxvecError("A stream of batches comes from windows. Choose another context.")
    return word2vec.stream(config, encode(corpus, config.corpus))


def evaluate(vectors: "Subjects", **options: Any) -> list[Any]:
    """Scores vectors on word similarity, analogies or sentence pairs.

    Args:
      vectors: `Vectors` or a WordNet baseline, or a list or dict of those to compare.
      **options: the flags of `jaxvec evaluate`, such as `similarity` and `analogy`.

    Returns:
      A `Score` for each file and metric, or `Compared` rows for several vectors.
    """
    from jaxvec.downstream import sentences
    from jaxvec.evaluation import scores

    return scores.evaluate(vectors, EvaluationOptions.of(options), sentences.encode)


def _refuse_others(options: Mapping[str, Any], allowed: Collection[str], purpose: str) -> None:
    for name in options.keys() - allowed:
        raise JaxvecError(f"{name} does not apply to {purpose}. Leave it out.")


def _config(corpus: Source | Cooccurrence, options: Mapping[str, Any]) -> tuple[Config, list[str]]:
    """The config, and the options that mean nothing for this kind of corpus."""
    config = Config.of(options)
    foreign, reason = [] if paths_in(corpus) else TEXT_ONLY, "Token lists are taken verbatim"
    if isinstance(corpus, Cooccurrence):
        foreign, reason = [*_READING, "held_out"], "The counts are already made"
        if config.model.model not in COUNTED:
            raise JaxvecError(
                f"--model={config.model.model} needs text. Counts train {', '.join(COUNTED)}."
            )
    for name in options.keys() & foreign:
        raise JaxvecError(f"{reason}, so {name} does not apply.")
    return config, foreign
