"""Retrofitting (Faruqui et al. 2015): pulls each word's vector toward its synonyms'."""

import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from jaxvec._io import delimited, files, objects
from jaxvec.downstream.thesaurus.options import RetrofitOptions
from jaxvec.downstream.thesaurus.wordnet import WordNet
from jaxvec.errors import JaxvecError
from jaxvec.vectors.search import unit
from jaxvec.vectors.space import Vectors

_BETWEEN = re.compile(r"\s*[,;:][\s,]*")  # As in `cat: feline, puss`.


def retrofit(vectors: Vectors, lexicon: Any = None, **options: object) -> Vectors:
    """New vectors, from the unit ones. The keywords are RetrofitOptions.

    `lexicon` is a file with a word and then its synonyms on each line, an iterable of such lists,
    or a dict from words to their synonyms. With none, it is WordNet. Links go both ways.
    """
    chosen = RetrofitOptions.of(options)
    if vectors.sparse:
        raise JaxvecError("Retrofitting needs dense vectors. Train with --model=svd.")
    links = _links(vectors, _rows(lexicon, chosen))
    # The paper's update with its weights, alpha = 1 and beta = 1 / degree.
    degrees = links.sum(1)
    neighbors = diags_array(0.5 / degrees.clip(1)) @ links
    moved = unit(vectors.matrix)
    anchors = moved * np.where(degrees > 0, np.float32(0.5), 1)[:, None]
    for _ in range(chosen.iterations):
        moved = anchors + neighbors @ moved
    return Vectors(
        vectors.words, moved, vectors.tokenizer, vectors.trained and vectors.trained.of_text()
    )


def _rows(lexicon: Any, options: RetrofitOptions) -> Iterable[list]:
    if lexicon is None:
        return WordNet(options.wordnet).links(options.hypernyms)
    if options.wordnet or not options.hypernyms:
        raise JaxvecError("--wordnet and --nohypernyms do not apply with a --lexicon.")
    if hasattr(lexicon, "items") and not objects.is_table(lexicon) and _by_word(lexicon):
        return ([word, *_synonyms(own)] for word, own in lexicon.items())
    if not isinstance(lexicon, str | os.PathLike):
        lists = objects.rows(lexicon, "a path, a dict or lists of words")
        return (list(objects.items(each, "a list of synonyms for each row")) for each in lists)
    rows = delimited.lists_of(files.path_of(lexicon), options.encoding)
    return (_BETWEEN.split(",".join(cells)) for cells in rows)


def _by_word(lexicon: Any) -> bool:
    """A dict, or a pandas Series that has words for its index."""
    return isinstance(lexicon, Mapping) or all(isinstance(each, str) for each in lexicon.index)


def _synonyms(given: Any) -> Iterable:
    lone = isinstance(objects.scalar(given), str | int)
    return [given] if lone else objects.items(given, "a list of synonyms for each word", True)


def _links(vectors: Vectors, rows: Iterable[list]) -> csr_array:
    """[V, V] ones. A word matches as it is spelled, or else in any letter case."""
    pairs = []
    for words in rows:
        # A table's empty cell is None or NaN, and those are no spellings of `none` and `nan`.
        words = [word if isinstance(word, str | int) else "" for word in map(objects.scalar, words)]
        spelled = ("_".join(word.split()) if isinstance(word, str) else word for word in words)
        head, *rest = vectors.rows_in_any_case(spelled) or [-1]
        pairs += [(head, other) for other in rest if -1 not in (head, other) and head != other]
    if not pairs:
        raise JaxvecError("No two words that the lexicon links both have a vector.")
    links = csr_array((np.ones(len(pairs), np.float32), np.array(pairs).T), (len(vectors),) * 2)
    return (links + links.T).sign()
