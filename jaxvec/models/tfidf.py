"""TF-IDF: a bag of words in which a term's vector is as long as its inverse document frequency."""

from dataclasses import dataclass

import numpy as np

from jaxvec.models.bow import Bow


@dataclass(frozen=True)
class Tfidf(Bow):
    def lengths(self, idf: np.ndarray) -> np.ndarray:
        return idf
