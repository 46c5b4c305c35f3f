"""Positive pointwise mutual information: a word's vector is its row of that sparse matrix."""

from dataclasses import dataclass
from typing import ClassVar

from scipy.sparse import csr_array, vstack

from jaxvec.data import pmi
from jaxvec.errors import JaxvecError
from jaxvec.models.base import BaseModel, Flags, Result
from jaxvec.vectors.cooccurrence import Cooccurrence, PmiOptions


@dataclass(frozen=True)
class Ppmi(PmiOptions, BaseModel):
    data = "cooccurrence"
    unused: ClassVar[tuple[str, ...]] = ("dim",)

    def weighted(self, counts: Cooccurrence) -> list[csr_array]:
        """The matrix, as bands of rows."""
        bands = pmi.pmi(counts.cells, self.context_smoothing, self.shift, positive=True)
        if not any(band.nnz for band in bands):
            raise JaxvecError(
                f"No pair of words has a PMI above log {self.shift:g}, so every vector would be "
                "zero. Lower --shift, or use more varied text."
            )
        return bands

    def solve(self, data: Cooccurrence, flags: Flags) -> Result:
        return Result(vstack(self.weighted(data), "csr"))
