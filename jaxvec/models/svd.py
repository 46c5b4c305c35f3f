"""The truncated SVD of a sparse matrix: SciPy's Lanczos method, with its products on all cores."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import LinearOperator, svds
from threadpoolctl import threadpool_limits

from jaxvec._io import threads

_TOLERANCE = 0.03  # Of residuals, whose square is the error of a singular value.


def truncated(
    bands: Sequence[csr_array], dim: int, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U [V, dim], the falling singular values and V [C, dim] of a [V, C] matrix, as float32."""
    shape = sum(band.shape[0] for band in bands), bands[0].shape[1]
    # Idle BLAS threads spin, and would take the cores from the sparse products.
    with threadpool_limits(1):
        if min(shape) <= max(4 * dim, 256):  # Lanczos would span about the whole space anyway.
            left, values, right = np.linalg.svd(vstack(bands).toarray().astype(np.float64), False)
        else:
            left, values, right = _lanczos(bands, shape, dim, seed)
    order = np.argsort(-values, kind="stable")[:dim]
    left, values, right = (
        x.astype(np.float32) for x in (left[:, order], values[order], right[order].T)
    )
    signs = np.sign(left[abs(left).argmax(0), np.arange(dim)])  # Either sign is right; fix one.
    return np.ascontiguousarray(left * signs), values, np.ascontiguousarray(right * signs)


def _lanczos(
    bands: Sequence[csr_array], shape: tuple[int, int], dim: int, seed: int
) -> tuple[np.ndarray, ...]:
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
        return svds(operator, dim, tol=_TOLERANCE, v0=start)
