"""Words with their vectors, and the queries on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np

from jaxvec._io import forks, objects, spelling
from jaxvec.config.runtime import AnalogyOptions
from jaxvec.config.tools import QueryOptions
from jaxvec.data.text.tokenizers import TOKENIZERS
from jaxvec.data.text.vocabulary import Word
from jaxvec.errors import JaxvecError, UnknownWordError
from jaxvec.vectors import given, search
from jaxvec.vectors.search import dense, unit
from jaxvec.vectors.trained import Trained

Term = Word | np.ndarray
Query = Term | Sequence[Term]  # Several terms stand for the sum of their unit vectors.
Answers = list[tuple[Word, float]]

_QUERY_VALUES = 2**24  # Held at once.


@dataclass(frozen=True, eq=False, repr=False)
class Vectors:
    """`matrix[i]` is the vector of `words[i]`. Queries pass through `tokenizer`, if any."""

    words: list[Word]
    matrix: Any  # [V, d] float32: a NumPy array, or a SciPy CSR array if the vectors are sparse
    tokenizer: str | None = None
    trained: Trained | None = None  # If they are a run's.

    def __post_init__(self) -> None:
        vars(self)["words"], vars(self)["matrix"] = given.checked(self.words, self.matrix)
        if self.tokenizer not in (None, *TOKENIZERS):
            raise JaxvecError(f"The tokenizer must be None or one of {', '.join(TOKENIZERS)}.")

    @classmethod
    def unchecked(
        cls,
        words: list[Word],
        matrix: Any,
        tokenizer: str | None = None,
        trained: Trained | None = None,
    ) -> "Vectors":
        """For words and rows that are known to be right, which spares a pass over the matrix."""
        vectors = object.__new__(cls)
        vars(vectors).update(words=words, matrix=matrix, tokenizer=tokenizer, trained=trained)
        return vectors

    def __repr__(self) -> str:
        return f"Vectors({len(self):,} words, dim={self.matrix.shape[1]})"

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __contains__(self, word: Word) -> bool:
        return self.find(word) is not None

    def __getitem__(self, word: Any) -> np.ndarray:
        """A word's vector [d], or a row for each of several words [n, d].

        With subwords, a word that is not `in` the vectors has one too.
        """
        if not isinstance(word := _as_word(word), str | int):
            several = [self[each] for each in self.listed(word, "a word or a list of words")]
            return np.array(several) if several else np.zeros((0, self.matrix.shape[1]), np.float32)
        if word not in self and self.has_subwords:
            vectors, found = self.with_unseen([word], np.array([-1]))
            if found[0]:
                return vectors[0]
        row = self.index(word)
        return dense(self.matrix[row : row + 1])[0]

    @cached_property
    def has_subwords(self) -> bool:
        trained = self.trained
        return bool(
            trained and trained.options.get("subwords") and trained.array("buckets") is not None
        )

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        """The run's rows of metrics and scores, by rising `epoch`. Empty if these are no run's."""
        return self.trained.history() if self.trained else []

    @cached_property
    def params(self) -> Any:
        """The trained model's parameters, as a pytree of NumPy arrays."""
        if not self.trained or (params := self.trained.params()) is None:
            raise JaxvecError(
                "Only the whole run of a trained model has params, from jaxvec 0.6 on."
            )
        return params

    @cached_property
    def documents(self) -> "Vectors":
        """A doc2vec run's documents. Their `words` are the corpus's lines, counted from 0."""
        if not self.trained or (matrix := self.trained.array("documents")) is None:
            raise JaxvecError("Only a run of --model=doc2vec has documents.")
        return Vectors.unchecked(list(range(len(matrix))), matrix)

    @cached_property
    def folded(self) -> dict[str, int]:
        """The row of each lower-cased word: that of its first, most frequent spelling."""
        return {str(self.words[row]).lower(): row for row in range(len(self) - 1, -1, -1)}

    def rows_in_any_case(self, words: Iterable[Word]) -> list[int]:
        """The row of each word as it is spelled, or else in any letter case, or else -1."""
        return [self.rows.get(word, self.folded.get(str(word).lower(), -1)) for word in words]

    def with_unseen(self, words: Sequence[Word], rows: np.ndarray) -> tuple[Any, np.ndarray]:
        """The vectors of words at `rows`, or at -1 from their subwords, and which have one."""
        vectors, found = self.matrix[rows], rows >= 0
        if self.trained and self.has_subwords and len(unseen := np.flatnonzero(~found)):
            spelled = [self._normalised(words[place]) or words[place] for place in unseen.tolist()]
            vectors[unseen] = self.trained.from_subwords(spelled)
            found[unseen] = vectors[unseen].any(1)
        return vectors, found

    @property
    def sparse(self) -> bool:
        return not isinstance(self.matrix, np.ndarray)

    @cached_property
    def rows(self) -> dict[Word, int]:
        """Each word's row, or the first if it has two."""
        return dict(zip(reversed(self.words), range(len(self) - 1, -1, -1), strict=True))

    @cached_property
    def searcher(self) -> search.Index:
        return search.Index(self.matrix)

    def first(self, count: int | None) -> "Vectors":
        """The `count` first, most frequent words."""
        if count is None or count >= len(self):
            return self
        return self.unchecked(self.words[:count], self.matrix[:count], self.tokenizer, self.trained)

    def find(self, word: Word) -> int | None:
        """The row of a word as given, or else as normalised like the corpus."""
        if not isinstance(word := _as_word(word), str | int):
            return None  # A missing value is not the word `nan` or `None`.
        if word in self.rows:
            return self.rows[word]
        if not isinstance(word, str):  # Vector files and command lines spell ids as text.
            return self.rows.get(str(word))
        if word.removeprefix("-").isdecimal() and len(word) < 40 and int(word) in self.rows:
            return self.rows[int(word)]
        normalised = self._normalised(word)
        return self.rows.get(normalised) if normalised else None

    def _normalised(self, word: Word) -> str | None:
        """Several tokens are one only as a phrase."""
        tokens = TOKENIZERS[self.tokenizer].split(str(word)) if self.tokenizer else []
        joined = self.trained and self.trained.phrases
        return "_".join(tokens) if len(tokens) == 1 or joined else None

    def index(self, word: Word) -> int:
        """Like `find`, but raises UnknownWordError."""
        if (row := self.find(word)) is not None:
            return row
        close = ", ".join(spelling.closest(str(word), map(str, self.words), 3))
        hint = f"Close spellings: {close}." if close else "Try a more frequent word."
        raise UnknownWordError(f"{word!r} is not among the {len(self):,} words. {hint}")

    def similarity(self, a: Query, b: Query) -> float:
        """The cosine of two words, vectors or sums."""
        return float(self._direction(a)[0] @ self._direction(b)[0])

    def most_similar(self, word: Query, top: int = 10, *, minus: Query = ()) -> Answers:
        """The `top` words by falling cosine, other than those of the query."""
        return self.neighbors([word], top, minus=minus)[0]

    def neighbors(
        self, queries: Iterable[Query], top: int = 10, *, minus: Query = ()
    ) -> list[Answers]:
        """`most_similar` for each query or row of a matrix, many times faster than one by one."""
        if isinstance(queries, str):
            raise JaxvecError(f"Give a list of queries, such as [{queries!r}].")
        if objects.is_sparse(matrix := cast(Any, queries)):
            queries = (dense(matrix.tocsr()[[row]])[0] for row in range(matrix.shape[0]))
        listed = self.listed(queries, "a list of queries")
        return self._nearest([(query, minus) for query in listed], top)

    def analogy(
        self, a: Term, b: Term, c: Term, top: int = 10, *, analogy_method: str = "3cosadd"
    ) -> Answers:
        """Answers "a is to b as c is to what?", never with one of those three."""
        return self.analogies([(a, b, c)], top, analogy_method=analogy_method)[0]

    def analogies(
        self, questions: Iterable[Sequence[Term]], top: int = 10, *, analogy_method: str = "3cosadd"
    ) -> list[Answers]:
        """`analogy` for each (a, b, c). Under 3CosAdd a score is the cosine with b - a + c."""
        method = AnalogyOptions(analogy_method).analogy_method
        rows_given = objects.rows(questions, "a list of questions", ("a", "b", "c"))
        questions = [self.listed(each, "three words in each question") for each in rows_given]
        if any(len(each) != 3 for each in questions):
            raise JaxvecError("Each question must have three words: a is to b as c is to what?")
        if method == "3cosadd" or not questions:
            return self._nearest([([b, c], [a]) for a, b, c in questions], top)
        terms, rows = zip(*(self._terms(each) for each in questions), strict=True)
        places = np.arange(3 * len(terms)).reshape(-1, 3)
        return self._answers(np.concatenate(terms), rows, top, places, search.METHODS[method])

    def odd_one_out(self, words: Sequence[Word]) -> Word:
        """The word that is farthest from the mean of the unit vectors."""
        if len(words := self.listed(words, "a list of words", any_order=True)) < 3:
            raise JaxvecError("The odd one out needs at least three words.")
        vectors, _ = self._terms(words)
        return words[int((vectors @ vectors.sum(0)).argmin())]

    def to_gensim(self) -> Any:
        """A copy as gensim's `KeyedVectors`."""
        from gensim.models import KeyedVectors

        keyed = KeyedVectors(self.matrix.shape[1])
        keyed.vectors, keyed.index_to_key = np.array(self._dense(), np.float32), list(self.words)
        keyed.key_to_index = dict(reversed(self.rows.items()))
        return keyed

    def to_flax(self) -> Any:
        """A copy as a `flax.nnx.Embed` layer, which takes the rows that `index` gives."""
        forks.refuse_inherited_jax()
        import jax.numpy as jnp
        from flax import nnx

        table = jnp.array(self._dense(), jnp.float32)
        return nnx.Embed(*table.shape, embedding_init=lambda *_: table, rngs=nnx.Rngs(0))

    def _dense(self) -> np.ndarray:
        if self.sparse:
            raise JaxvecError("These vectors are sparse. Train with --model=svd for dense ones.")
        return self.matrix

    def listed(self, several: Any, what: str, any_order: bool = False) -> list:
        """`objects.items`, where an array of integers holds item ids.

        Beside words it might hold rows or be a vector, so there it is refused.
        """
        integers = hasattr(several, "__array__") and np.asarray(several).dtype.kind in "iu"
        if integers and not self._of_ids:
            raise JaxvecError(
                "An array of integers stands for item ids, and these are vectors of words. For "
                "rows, give [vectors.words[r] for r in rows]; for a vector, array.astype(float)."
            )
        return list(objects.items(several, what, any_order))

    @cached_property
    def _of_ids(self) -> bool:
        sample = self.words[:: max(1, len(self) // 100)]
        return 2 * sum(str(word).lstrip("-").isdecimal() for word in sample) > len(sample)

    def _terms(self, query: Any) -> tuple[np.ndarray, set[int | None]]:
        """A query's unit vectors, [terms, d], and the rows of its words."""
        dim, vectors, rows = self.matrix.shape[1], [], set()
        for term in self._split(query):
            if isinstance(term, str | int):
                vectors.append(self[term])
                rows.add(self.find(term))
                continue
            if term.shape != (dim,):
                raise JaxvecError(f"A query is a word or {dim} numbers, not {term!r:.60}.")
            if not np.isfinite(term).all():
                raise JaxvecError("The query has a value that is not finite.")
            vectors.append(term)
        return unit(np.array(vectors, np.float32).reshape(-1, dim)), rows

    def _split(self, query: Any) -> list[Term]:
        """The words and the vectors in a query."""
        if isinstance(query := objects.scalar(query), str | int):
            return [query]
        if objects.is_sparse(query):
            return list(np.atleast_2d(dense(query)))
        if isinstance(query, np.ndarray) and query.dtype.kind == "f" and query.ndim == 1:
            return [query]
        what = f"a query, which is a word or {self.matrix.shape[1]} numbers, or a list of those"
        parts = list(map(objects.scalar, self.listed(query, what, any_order=True)))
        if any(isinstance(each, float) for each in parts):  # Integers alone are item ids.
            if not all(isinstance(each, int | float) for each in parts):
                raise JaxvecError(f"Give {what}, not {parts!r:.60}.")
            return [np.array(parts)]
        return [term for part in parts for term in self._split(part)]

    def _direction(self, plus: Query, minus: Query = ()) -> tuple[np.ndarray, set[int | None]]:
        (added, rows), (taken, others) = self._terms(plus), self._terms(minus)
        if not len(added) + len(taken):
            raise JaxvecError("A query needs at least one word or vector.")
        return unit(added.sum(0) - taken.sum(0)), rows | others

    def _nearest(self, queries: list[tuple[Query, Query]], top: int) -> list[Answers]:
        answers, size = [], max(1, _QUERY_VALUES // self.matrix.shape[1])
        for start in range(0, len(queries), size):
            part = (self._direction(*query) for query in queries[start : start + size])
            directions, rows = zip(*part, strict=True)
            answers += self._answers(np.stack(directions), rows, top)
        return answers

    def _answers(self, terms: np.ndarray, own: Sequence[set], top: int, *how: Any) -> list[Answers]:
        """`own` are the rows that may not answer each question."""
        top = QueryOptions(top).top
        found = self.searcher.best(terms, min(len(self), top + max(map(len, own))), *how)
        return [
            [(self.words[r], s) for r, s in zip(rows, scores, strict=True) if r not in skip][:top]
            for skip, rows, scores in zip(own, *(each.tolist() for each in found), strict=True)
        ]


def _as_word(given: Any) -> Any:
    """pandas turns a column of ids into floats once one of them is missing."""
    word = objects.scalar(given)
    return int(word) if isinstance(word, float) and word.is_integer() else word
