"""The public co-occurrence matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, vstack

from jaxvec._io.files import PathLike, path_of
from jaxvec.config.options import Options, option
from jaxvec.data import pmi
from jaxvec.data.cells import Cells, from_parts
from jaxvec.data.text.vocabulary import Vocabulary, Word
from jaxvec.errors import JaxvecError
from jaxvec.vectors import stanford
from jaxvec.vectors.space import Vectors


@dataclass(frozen=True)
class PmiOptions(Options):
    context_smoothing: float = option(
        0.75, "PMI takes the contexts' counts to this power.", low=0, high=2
    )
    shift: float = option(1.0, "The k whose logarithm is taken off PMI.", positive=True)


@dataclass(frozen=True, eq=False, repr=False)
class Cooccurrence:
    """X: `counts[word, context]` is the summed weight of `context` in the windows of `word`."""

    vocabulary: Vocabulary
    cells: Cells
    digest: str  # SHA-256 of what was counted, and how
    tokenizer: str | None = None
    phrases: Sequence = ()

    def __repr__(self) -> str:
        return f"Cooccurrence({len(self.words):,} words, {len(self.cells.values):,} cells)"

    @property
    def words(self) -> list[Word]:
        return self.vocabulary.words

    @property
    def tokens(self) -> int:
        return int(self.vocabulary.counts.sum())

    @cached_property
    def matrix(self) -> csr_array:
        """[V, V] float64, memory-mapped and read-only."""
        starts, columns, values, width = self.cells
        return from_parts(values, columns, starts, width)

    @cached_property
    def vectors(self) -> Vectors:
        """Each word's row of counts as its vector."""
        return Vectors.unchecked(self.words, self.matrix, self.tokenizer)

    def __getitem__(self, pair: tuple[Word, Word]) -> float:
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise JaxvecError("Give two words, counts[word, context], or use counts.vectors[word].")
        return float(self.vectors[pair[0]][self.vectors.index(pair[1])])

    def probability(self, context: Word, given: Word) -> float:
        """P(context | given) = X[given, context] / Σ_k X[given, k]; 0 for an empty row."""
        return self[given, context] / (float(self.vectors[given].sum()) or 1)

    def ratio(self, context: Word, a: Word, b: Word) -> float:
        """P(context | a) / P(context | b): inf if only `a` has the context, and NaN if neither."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(np.divide(self.probability(context, a), self.probability(context, b)))

    def pmi(
        self, *, positive: bool = False, context_smoothing: float = 1, shift: float = 1
    ) -> csr_array:
        """[V, V] float32 PMI in nats, or PPMI. A cell with no count stays empty, not -inf."""
        options = PmiOptions(context_smoothing=context_smoothing, shift=shift)
        return vstack(
            pmi.pmi(self.cells, options.context_smoothing, options.shift, positive), "csr"
        )

    def save(self, folder: PathLike, *, overwrite: bool = False) -> None:
        """Writes Stanford GloVe's `vocab.txt` and `cooccurrence.bin` into `folder`."""
        stanford.write(path_of(folder), self.vocabulary, self.cells, overwrite)
