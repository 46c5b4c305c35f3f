"""Bag of words: a term's vector is one-hot, so a text's sum of them counts its terms."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import diags_array

from jaxvec.config.options import option
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import vocabulary
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.lines import Lines
from jaxvec.models.base import BaseModel, Flags, Result


@dataclass(frozen=True)
class Bow(BaseModel):
    ngrams: int = option(1, "Also count runs of up to this many words.", low=1, high=8)

    data = "lines"
    defaults = {"min_count": 1}
    unused = ("dim",)

    def lengths(self, idf: np.ndarray) -> np.ndarray:
        """[terms] the length of each term's vector."""
        return np.ones(len(idf))

    def solve(self, data: Corpus, flags: Flags) -> Result:
        """The corpus has all its words, so that no n-gram reaches across one that was dropped."""
        from sklearn.feature_extraction.text import TfidfTransformer

        lines = Lines.of(data).with_ngrams(self.ngrams)
        totals = np.bincount(lines.ids, minlength=len(lines.words))
        limits = CorpusOptions(min_count=flags["min_count"], max_vocab=flags["max_vocab"])
        terms, places = vocabulary.choose(lines.words, totals, limits)
        idf = TfidfTransformer().fit(lines.renumbered(terms.words, places).counts()).idf_
        return Result(diags_array(np.float32(self.lengths(idf)), format="csr"), {"idf": idf}, terms)
