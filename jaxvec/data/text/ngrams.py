"""Character n-grams, hashed into buckets exactly as fastText does."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from jaxvec.data.text.vocabulary import Word

_LONGEST = (
    100  # Characters of a word that count. Longer strings are no words, and would crowd a step.
)


def buckets_of(words: Sequence[Word], shortest: int, longest: int, buckets: int) -> csr_array:
    """[words, buckets] how many n-grams of `<word>` fall into each."""
    marked = [f"<{str(word)[:_LONGEST]}>" for word in words]
    data = np.frombuffer("".join(marked).encode("utf-8", "surrogatepass"), np.int8)
    firsts = np.flatnonzero(data >= -64)  # Of each character. The other bytes are 10xxxxxx.
    sizes, lengths = np.diff(firsts, append=len(data)), np.array(list(map(len, marked)), int)
    owners = np.arange(len(words)).repeat(lengths)
    left = lengths.cumsum()[owners] - np.arange(len(firsts))  # Characters to the word's end.

    places, hashes = np.arange(len(firsts)), np.full(len(firsts), 2166136261, np.uint32)
    rows, columns = [], []
    for n in range(1, longest + 1):
        places, hashes = (each[left[places] >= n] for each in (places, hashes))
        last = places + n - 1
        for byte in range(sizes.max(initial=0)):  # FNV-1a, on bytes that carry their sign.
            has = sizes[last] > byte
            signed = data[firsts[last[has]] + byte].astype(np.uint32)
            hashes[has] = (hashes[has] ^ signed) * np.uint32(16777619)
        inner = (left[places] > 1) & (left[places] < lengths[owners[places]])
        counted = (n >= shortest) & ((n > 1) | inner)  # A lone < or > is no n-gram.
        rows.append(owners[places[counted]])
        columns.append(hashes[counted] % np.uint32(buckets))
    cells = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.ones(len(cells[0]), np.float32), cells), (len(words), buckets))
