"""The truncated SVD of the PPMI matrix, or of the counts (Levy, Goldberg and Dagan 2015)."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import LinearOperator, svds
from threadpoolctl import threadpool_limits

from jaxvec._io import threads
from jaxvec.config.options import option
from jaxvec.config.run import ModelOptions
from jaxvec.data import pmi
from jaxvec.errors import JaxvecError
from jaxvec.models.base import Flags, Result
from jaxvec.models.ppmi import Ppmi
from jaxvec.vectors.cooccurrence import Cooccurrence

_TOLERANCE = 0.03  # Of residuals, whose square is the error of a singular value.


@dataclass(frozen=True)
class Svd(Ppmi):
    svd_of: str = option("ppmi", "The matrix to factorise.", choices=("ppmi", "log", "raw"))
    eigenvalue_exponent: float = option(
        0.5, "Vectors are U times the singular values to this power.", low=0, high=2
    )
    add_context: bool = False
    textbook: bool = False

    unused = ()
    only = dict.fromkeys(["context_smoothing", "shift"], {"svd_of": ("ppmi",)})
    has_contexts = True

    def weighted(self, counts: Cooccurrence) -> list[csr_array]:
        if self.svd_of == "ppmi":
            return super().weighted(counts)
        return {"log": pmi.log_counts, "raw": pmi.raw_counts}[self.svd_of](counts.cells)

    def solve(self, data: Cooccurrence, flags: Flags) -> Result:
        """The default dimension suits any corpus: its columns beyond the matrix's rank are zero."""
        dim, most = flags["dim"], min(len(data.words), data.cells.width)
        if most < dim != ModelOptions().dim:
            raise JaxvecError(
                f"--dim={dim} is above the {most:,} words or contexts, and an SVD has no more "
                "directions than that. Lower --dim or --min_count."
            )
        tolerance = 0 if self.textbook else _TOLERANCE
        left, values, right = truncated(
            self.weighted(data), min(dim, most), flags["seed"], tolerance
        )
        # A direction with no singular value is arbitrary, so it stays out at exponent 0 too.
        scale = (values > 1e-6 * values[0]) * values**self.eigenvalue_exponent
        words, contexts = (
            np.pad(x * scale, [(0, 0), (0, dim - len(values))]) for x in (left, right)
        )
        vectors = words + contexts if self.add_context else words
        return Result(vectors, {"contexts": contexts}, metrics={"singular_values": values.tolist()})


def truncated(
    bands: Sequence[csr_array], dim: int, seed: int, tolerance: float = _TOLERANCE
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U [V, dim], the falling singular values and V [C, dim] of a [V, C] matrix, as float32."""
    shape = sum(band.shape[0] for band in bands), bands[0].shape[1]
    # Idle BLAS threads spin, and would take the cores from the sparse products.
    with threadpool_limits(1):
        if min(shape) <= max(4 * dim, 256):  # Lanczos would span about the whole space anyway.
            left, values, right = np.linalg.svd(vstack(bands).toarray().astype(np.float64), False)
        else:
            left, values, right = _lanczos(bands, shape, dim, seed, tolerance)
    order = np.argsort(-values, kind="stable")[:dim]
    left, values, right = (
        x.astype(np.float32) for x in (left[:, order], values[order], right[order].T)
    )
    signs = np.sign(left[abs(left).argmax(0), np.arange(dim)])  # Either sign is right; fix one.
    return np.ascontiguousarray(left * signs), values, np.ascontiguousarray(right * signs)


def _lanczos(
    bands: Sequence[csr_array], shape: tuple[int, int], dim: int, seed: int, tolerance: float
) -> tuple[np.ndarray, ...]:
    """SciPy's Lanczos method, with its products on all cores."""
    kind = bands[0].dtype
    cuts, transposed = np.cumsum([band.shape[0] for band in bands[:-1]]), [band.T for band in bands]
    start = np.random.default_rng(seed).standard_normal(min(shape)).astype(kind)
    with ThreadPoolExecutor(threads.cores()) as pool:

        def forward(x: np.ndarray) -> np.ndarray:
            return np.concatenate(list(pool.map(lambda band: band @ x, bands)))

        def backward(y: np.ndarray) -> np.ndarray:
            return sum(
                pool.map(lambda band, part: band @ part, transposed, np.split(y, cuts)),
                kind.type(0),
            )

        operator = LinearOperator(shape, forward, backward, forward, kind)
        return svds(operator, dim, tol=tolerance, v0=start)
