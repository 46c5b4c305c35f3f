"""What a run learned besides its word vectors."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Word

OF_TEXT = ("counts", "idf")


class Trained(NamedTuple):
    options: Mapping[str, Any]  # Resolved. A user's `loss` is None until it is given again.
    array: Callable[[str], Any]  # By its file's name in a workdir, less `.npy`; None if absent.
    phrases: Sequence = ()
    history: Callable[[], list[dict[str, Any]]] = list
    params: Callable[[], Any] = type(None)  # Gives None if the model has none.

    def of_text(self) -> "Trained":
        """Only what it knows of the text, which holds for other vectors of the same words too."""
        arrays = {name: self.array(name) for name in OF_TEXT}
        counted = "ngrams" in self.options  # Then `encode` needs no more than this.
        options = {name: self.options[name] for name in ("model", "ngrams") if counted}
        return Trained(options, arrays.get, self.phrases)

    def from_subwords(self, words: Sequence[Word]) -> np.ndarray:
        """[words, d] the mean of each one's n-grams that training saw; zeros if it saw none."""
        from scipy.sparse import csr_array

        from jaxvec.data.text.ngrams import buckets_of

        grams = buckets_of(words, *(self.options[name] for name in ("min_n", "max_n", "buckets")))
        used, table = self.array("buckets"), self.array("subwords")  # Both in order of bucket.
        rows = np.searchsorted(used, grams.indices).clip(max=len(used) - 1)
        seen = grams.data * (used[rows] == grams.indices)
        bags = csr_array((seen, rows, grams.indptr), (len(words), len(used)))
        return bags @ table / bags.sum(1).clip(1)[:, None]


def merged_history(metrics: Sequence[Mapping], scores: Sequence[Mapping]) -> list[dict[str, Any]]:
    """One row for each point of a run. All have the same keys, and None where unmeasured."""
    blank = dict.fromkeys(key for row in (*metrics, *scores) for key in row)
    by_epoch: dict[float, dict[str, Any]] = {}
    for row in (*metrics, *scores):
        by_epoch.setdefault(row.get("epoch", 0), dict(blank)).update(row)
    return [by_epoch[epoch] for epoch in sorted(by_epoch)]
