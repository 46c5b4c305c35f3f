"""The co-occurrence matrix of a corpus or of Stanford's files, from the cache if it is there."""

import hashlib
import json
from functools import partial
from pathlib import Path

import numpy as np

from jaxvec._io import files, progress
from jaxvec.config.runtime import CacheOptions
from jaxvec.data import cache, counting
from jaxvec.data.cells import Cells
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.pairs import Pairs
from jaxvec.data.window import Window, keep_probabilities, kept_share
from jaxvec.errors import NothingLearnedError
from jaxvec.runs.config import Config
from jaxvec.vectors import stanford
from jaxvec.vectors.cooccurrence import Cooccurrence


def if_needed(config: Config, source: Corpus | Cooccurrence) -> Corpus | Cooccurrence:
    """What the model learns from: the corpus, or its counts."""
    if config.prototype.data == "cooccurrence" and isinstance(source, Corpus):
        return of_corpus(config, source, None)
    return source


def of_corpus(config: Config, corpus: Corpus, tokenizer: str | None) -> Cooccurrence:
    sample, cap = config.window.sample, config.window.max_count
    keep = keep_probabilities(corpus.vocabulary.counts, sample)
    seed, shape, window = config.optimizer.seed if sample else None, (len(keep), len(keep)), None
    if isinstance(corpus, Pairs):
        shape = len(keep), len(corpus.contexts.words)
        runs = partial(counting.runs_of_pairs, corpus.ids, shape, keep, seed or 0)
    else:
        window = Window.of(config.window, corpus)
        runs = partial(counting.runs, corpus.ids, window, keep, seed or 0)
    facts = json.dumps([corpus.digest, window, sample, seed, cap])
    digest = hashlib.sha256(facts.encode()).hexdigest()
    cells, reused = cache.cached(digest, shape, runs, cap, config.cache)
    if sample and (kept := kept_share(corpus.vocabulary.counts, sample)) < 0.5:
        _refuse_thinned(cells, kept)
    verb = "Reused the counts of" if reused else "Counted"
    progress.say(f"{verb} {len(cells.values):,} pairs of words.", config.runtime.progress)
    return Cooccurrence(corpus.vocabulary, cells, digest, tokenizer, corpus.phrases)


def _refuse_thinned(cells: Cells, kept: float) -> None:
    words = len(cells.starts) - 1
    if 2 * (paired := np.count_nonzero(np.diff(cells.starts))) < words:
        raise NothingLearnedError(
            f"Only {paired:,} of the {words:,} words have a context, so nothing can be learned. "
            f"Subsampling keeps {kept:.2%} of the tokens. Raise --sample, or use --sample=0."
        )


def of_files(path: Path, vocab: Path | None, options: CacheOptions) -> Cooccurrence:
    if path.is_dir():
        path /= stanford.CELLS
    files.refuse_streams("cooccurrence", [path])
    vocabulary = stanford.read_vocabulary(vocab or path.with_name(stanford.VOCAB))
    digest, words = stanford.digest(path, vocabulary), len(vocabulary.words)
    cells, _ = cache.cached(
        digest, (words, words), lambda budget: stanford.runs(path, words, budget), None, options
    )
    stanford.refuse_cut_off(path, cells)
    return Cooccurrence(vocabulary, cells, digest)
