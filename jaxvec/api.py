"""The public calls besides `train`: the views of a corpus, and scores."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from jaxvec._io.files import PathLike, path_of
from jaxvec.config.runtime import CacheOptions
from jaxvec.config.tools import EvaluationOptions
from jaxvec.data.text.corpus import Corpus, Source, encode
from jaxvec.errors import JaxvecError
from jaxvec.models.base import HARMONIC_WINDOW, BaseModel
from jaxvec.runs import counts
from jaxvec.runs.reading import READING, Run
from jaxvec.vectors.cooccurrence import Cooccurrence

if TYPE_CHECKING:
    from jaxvec.data.stream import Stream
    from jaxvec.evaluation.scores import Subjects

_STREAMING = [*READING, "negatives", "sampler", "noise_exponent", "epochs", "seed", "batch_size"]
COUNTING = [*(n for n in READING if n != "max_length"), *CacheOptions.names(), "seed", "progress"]


class _Counts(BaseModel):
    data = "cooccurrence"
    defaults = HARMONIC_WINDOW
    takes_pairs = False


def encoded(corpus: Source, **options: Any) -> Corpus:
    """The corpus as `train` would read it under these options, for `train` to take in its place."""
    return Run.of(corpus, options).read(corpus)


def cooccurrence(corpus: Source, **options: Any) -> Cooccurrence:
    """Counts how often each word has each context, or finds those counts in the cache.

    Args:
      corpus: as for `train`.
      **options: those of `train` for the corpus, the window and the cache, and `seed`. The defaults
        are GloVe's: a window of 15, weights of 1/distance and no subsampling.

    Returns:
      The [V, V] counts, which `train` takes in place of the corpus.
    """
    _refuse_others(options, COUNTING, "counting")
    run = Run.of(corpus, {**options, "model": _Counts()})
    return counts.of_corpus(run.config, run.read(corpus), run.tokenizer)


def read_cooccurrence(
    path: PathLike, vocab: PathLike | None = None, **options: Any
) -> Cooccurrence:
    """Reads Stanford GloVe's `cooccurrence.bin`, shuffled or not, or the one in a folder.

    `vocab` is by default the `vocab.txt` beside it. The keywords are CacheOptions.
    """
    return counts.of_files(
        path_of(path), path_of(vocab) if vocab else None, CacheOptions.of(options)
    )


def batches(corpus: Source, *, shuffle: bool = False, **options: Any) -> "Stream":
    """The seeded (center, context, negatives) batches of a corpus, for a trainer of your own.

    Args:
      corpus: as for `train`.
      shuffle: whether to shuffle the pairs. Otherwise those of one center follow each other.
      **options: those of `train` for the corpus, the window and the negatives, and `epochs` and
        `seed`. Here `batch_size` counts pairs.

    Returns:
      An iterable of NumPy ids: centers [pairs], contexts [pairs] and negatives [pairs, k].
    """
    from jaxvec.data.stream import Stream
    from jaxvec.runs import plugs

    config = Run.of(corpus, options).config
    _refuse_others(options, _STREAMING, "a stream of batches")
    if config.paired:
        raise JaxvecError("A stream of batches comes from windows. Choose another context.")
    text, pairs = encode(corpus, config.corpus), config.optimizer.batch_size or 1024
    data = plugs.dataset(plugs.with_sample(config, text.tokens), text)
    centers = max(1, 2**18 // ((2 * data.window.reach + 1) * config.noise.negatives))
    batcher = plugs.batcher(config.replace(tile_size=1, batch_size=centers), data)
    chunking, how = data.chunking(text, 1, 2**16, None), config.optimizer
    return Stream(text.vocabulary.words, chunking, batcher, pairs, how.epochs, how.seed, shuffle)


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

    chosen = EvaluationOptions.of(options)
    sentences.refuse_unknown_encoder(chosen.encoder)
    return scores.evaluate(vectors, chosen, sentences.encode)


def _refuse_others(options: Mapping[str, Any], allowed: Collection[str], purpose: str) -> None:
    if others := sorted(options.keys() - allowed):
        raise JaxvecError(f"{others[0]} does not apply to {purpose}. Leave it out.")
