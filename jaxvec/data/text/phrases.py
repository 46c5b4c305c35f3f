"""Collocations: pairs of neighbouring tokens that become one, such as `new_york`.

All of it works on a file of provisional ids, in which 0 ends a line and word i has the id i + 1.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from jaxvec._io import files, threads
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text.vocabulary import Word

Passes = Sequence[Sequence[Sequence[Word]]]  # The pairs that each pass joins.

_THRESHOLDS = {"word2phrase": 100.0, "gensim": 10.0, "npmi": 0.5}
_SLAB = 2**24  # Bytes.
_TOKENS_A_PART, _MOST_PARTS = 2**23, 200


def joined(
    file: IO[bytes], seen: list[Word], counts: np.ndarray, options: CorpusOptions, known: Passes
) -> tuple[list[Word], np.ndarray, Passes]:
    """Joins the `known` pairs, or else finds some. Gives the words, their counts and the pairs."""
    ids, passes = {word: place for place, word in enumerate(seen, 1)}, []
    for index in range(len(known) or options.phrases):
        pairs = known[index] if known else _found(file, list(ids), counts, options)
        present = [(a, b) for a, b in pairs if a in ids and b in ids]
        keys = np.array([ids[a] << 32 | ids[b] for a, b in present], np.int64)
        new = np.array([ids.setdefault(f"{a}_{b}", len(ids) + 1) for a, b in present], np.int32)
        counts = _rewrite(file, keys, new, len(ids))
        passes.append(pairs)
    return list(ids), counts, passes


def _found(
    file: IO[bytes], words: list[Word], counts: np.ndarray, options: CorpusOptions
) -> list[tuple[Word, Word]]:
    tokens, score, frequent = counts.sum(), options.phrase_score, []
    entries = np.count_nonzero(counts)  # With the pairs, gensim's stand-in for `tokens`.
    for keys, both in _pair_counts(file, tokens):
        entries += len(keys)
        frequent.append(np.stack([keys, both])[:, both >= options.phrase_min_count])
    keys, both = (pairs := np.hstack(frequent))[:, pairs[0].argsort()]
    a, b = (keys >> 32) - 1, (keys & 0xFFFFFFFF) - 1
    chance = counts[a].astype(np.float64) * counts[b]
    if score == "npmi":  # Bouma (2009).
        scores = np.log(both / chance * tokens) / -np.log(both / tokens)
    else:  # Mikolov et al. (2013), equation 6.
        scale = entries if score == "gensim" else tokens
        scores = (both - options.phrase_min_count) / chance * scale
    given = options.phrase_threshold
    chosen = scores > (_THRESHOLDS[score] if given is None else given)
    return [(words[i], words[j]) for i, j in zip(a[chosen], b[chosen], strict=True)]


def _keys(ids: np.ndarray) -> np.ndarray:
    return ids[:-1].astype(np.int64) << 32 | ids[1:]


def _pair_counts(file: IO[bytes], tokens: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Keys and their counts, a part of all pairs at a time. The parts wait in temporary files."""
    parts = min(_MOST_PARTS, 1 + int(tokens // _TOKENS_A_PART))

    def slabs() -> Iterator[np.ndarray]:
        file.seek(0)
        last = b""
        while slab := file.read(_SLAB):
            yield np.frombuffer(last + slab, np.int32)
            last = slab[-4:]

    def counted(ids: np.ndarray) -> list[np.ndarray]:
        rows = np.stack(np.unique_counts(_keys(ids)[(ids[:-1] > 0) & (ids[1:] > 0)]), 1)
        owners = (rows[:, 0] + (rows[:, 0] >> 32)) % parts
        order = np.argsort(owners.astype(np.uint8), kind="stable")
        return np.split(rows[order], np.bincount(owners, minlength=parts).cumsum()[:-1])

    with ExitStack() as stack:
        spills = [stack.enter_context(files.scratch_file(None)) for _ in range(parts)]
        for shares in threads.mapped(counted, slabs(), 2):
            for spill, share in zip(spills, shares, strict=True):
                spill.write(share.ravel().data)
        yield from threads.mapped(_merged, spills, 2)


def _merged(spill: IO[bytes]) -> tuple[np.ndarray, np.ndarray]:
    spill.seek(0)
    keys, counts = np.frombuffer(spill.read(), np.int64).reshape(-1, 2).T
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys := keys[order], prepend=-1))
    return keys[firsts], np.add.reduceat(counts[order], firsts)


def _rewrite(file: IO[bytes], keys: np.ndarray, new: np.ndarray, words: int) -> np.ndarray:
    """Joins from left to right, so of `a b c` only `a b` if both pairs qualify. Counts again."""
    counts, wanted = np.zeros(words + 1, np.int64), pa.array(keys)
    read, written, held = 0, 0, b""
    file.seek(0)
    while slab := file.read(_SLAB):
        read += len(slab)
        ids = np.frombuffer(held + slab, np.int32).copy()
        found = pc.index_in(_keys(ids), wanted).fill_null(-1).to_numpy()
        places = np.flatnonzero(found >= 0)
        run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, places, 0))
        places = places[(places - run_starts) % 2 == 0]
        ids[places] = new[found[places]]
        is_open = bool(ids[-1]) and len(ids) - 2 not in places[-1:]  # It may join the next slab.
        held = slab[-4:] if is_open else b""
        ids = np.delete(ids[: len(ids) - is_open], places + 1)
        counts += np.bincount(ids, minlength=len(counts))
        file.seek(written)
        written += file.write(ids.data)
        file.seek(read)
    file.truncate(written)
    return counts[1:]
