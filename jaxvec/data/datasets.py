"""The kinds of data that a model can train on: what each holds, and how it is cut into tiles."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jaxvec._io.arrays import mapped
from jaxvec.data import blocks, cell_tiles, line_records, records
from jaxvec.data.batches import Tiler
from jaxvec.data.blocks import Chunking
from jaxvec.data.cells import Cells
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.pairs import Pairs
from jaxvec.data.text.vocabulary import Vocabulary, Word
from jaxvec.data.tiles import Tiling
from jaxvec.data.window import Window, keep_probabilities
from jaxvec.errors import JaxvecError

NO_WINDOW = Window(0, 0, "flat")
_PASSAGES = 512  # That steps of single tokens read side by side.


class ModelVocabulary(NamedTuple):
    """What a model's `init` gets. A word's id is its place, and words go by falling count."""

    words: list[Word]
    counts: np.ndarray  # [V]
    contexts: Vocabulary  # The same, unless the contexts come from given pairs or from arcs.


@dataclass(frozen=True)
class Dataset:
    """The training data, with the figures by which sizes and rates are chosen."""

    source: Any  # The encoded corpus, or its co-occurrence matrix.
    sample: float | None = None  # The threshold of subsampling.
    window: Window = NO_WINDOW

    as_pairs = False  # Whether each pair is a tile of its own.

    @property
    def vocabulary(self) -> ModelVocabulary:
        own = self.source.vocabulary
        return ModelVocabulary(
            own.words, own.counts, self.source.contexts if self.given_pairs else own
        )

    @property
    def given_pairs(self) -> bool:
        return isinstance(self.source, Pairs)

    @cached_property
    def keep(self) -> np.ndarray:
        """[V] the probability that a token survives subsampling."""
        return keep_probabilities(self.vocabulary.counts, self.sample)

    @cached_property
    def kept_counts(self) -> np.ndarray:
        """[V] how often each word is expected to survive subsampling in an epoch."""
        return self.vocabulary.counts * self.keep

    @property
    def target_counts(self) -> np.ndarray:
        """About how often each of `vocabulary.contexts` is predicted in an epoch."""
        return self.vocabulary.contexts.counts if self.given_pairs else self.kept_counts

    @property
    def items_read(self) -> int:
        """In an epoch: tokens, pairs, sentences or cells."""
        return len(self.source.ids)

    @property
    def items_trained(self) -> float:
        """Those of them that are trained on."""
        return self.kept_counts.sum()

    @property
    def contexts_a_token(self) -> float:
        """The weight of an average token's window, at most about."""
        return min(self.window.total, self.source.typical_line) if self.window.reach else 1

    def times_seen(self, epochs: int) -> float:
        """How often a run trains on an average word.

        Words below the usual --min_count are not counted, or they would make any run seem short.
        """
        return epochs * self.kept_counts.sum() / max(1, int((self.vocabulary.counts >= 5).sum()))

    def tiling(self, tile_size: int, batch_size: int, halo: bool) -> Tiler:
        count, turns = batch_size // tile_size, _PASSAGES // batch_size if tile_size == 1 else 1
        return Tiling(self.keep, self.window, tile_size, count, halo, turns=max(1, turns))

    def chunking(self, source: Any, tile: int, size: int, scratch: Path | None) -> Chunking:
        """This data, or held-out data of its kind, in chunks of `size` items."""
        return blocks.chunking(source.ids, size)


class PairDataset(Dataset):
    """Given (word, context) pairs, or the pairs in the windows of a text."""

    as_pairs = True


class DocumentDataset(Dataset):
    """Tokens whose segment id is their document. With no window, a tile lies within one."""

    def tiling(self, tile_size: int, batch_size: int, halo: bool) -> Tiler:
        count, aligned = batch_size // tile_size, not self.window.reach
        return Tiling(self.keep, self.window, tile_size, count, aligned=aligned)

    def chunking(self, source: Corpus, tile: int, size: int, scratch: Path | None) -> Chunking:
        numbered = line_records.with_lines(source.ids, 1 if self.window.reach else tile)
        return blocks.chunking(mapped(numbered, 2, scratch), size)


@dataclass(frozen=True)
class SentenceDataset(Dataset):
    """Each sentence with the one before and the one after, cut to `max_length` words."""

    max_length: int = 0

    @property
    def items_read(self) -> int:
        return int(self.source.filled.sum())

    @property
    def items_trained(self) -> float:
        return self.items_read

    def tiling(self, tile_size: int, batch_size: int, halo: bool) -> Tiler:
        return records.SentenceTiling(3 * self.max_length, batch_size)

    def chunking(self, source: Corpus, tile: int, size: int, scratch: Path | None) -> Chunking:
        if not line_records.adjacent(source).any():
            raise JaxvecError(
                "This model needs running text, and no two sentences follow each other. Put one "
                "on each line, with blank lines only between documents."
            )
        triples = line_records.triples(source, self.max_length)
        return records.chunking(mapped(triples, 3 * self.max_length, scratch), size)


@dataclass(frozen=True)
class CellDataset(Dataset):
    """The cells of a co-occurrence matrix that are not zero."""

    seed: int = 0
    max_count: float | None = None

    @property
    def cells(self) -> Cells:
        return self.source.cells

    @property
    def items_read(self) -> int:
        return len(self.cells.values)

    @property
    def items_trained(self) -> float:
        return self.items_read

    def tiling(self, tile_size: int, batch_size: int, halo: bool) -> Tiler:
        return cell_tiles.CellTiling(tile_size, batch_size // tile_size)

    def chunking(self, source: Any, tile: int, size: int, scratch: Path | None) -> Chunking:
        """Held-out counts are scaled up to the size of the corpus."""
        scale = self.source.tokens / source.tokens
        return cell_tiles.chunking(
            source.cells, tile, size, self.seed, scratch, scale, self.max_count
        )
