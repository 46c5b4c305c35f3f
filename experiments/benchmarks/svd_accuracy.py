"""Our truncated SVD of a PPMI matrix, beside SciPy's `svds` and scikit-learn's `randomized_svd`.

    python experiments/benchmarks/svd_accuracy.py --corpus=enwiki-17m.txt.xz

An error is the largest relative one in a singular value. `docs/benchmarks.md` has the results.
"""

import time
from collections.abc import Callable

import numpy as np
from absl import app, flags
from scipy.sparse import vstack
from scipy.sparse.linalg import svds
from sklearn.utils.extmath import randomized_svd

import jaxvec
from jaxvec.data import pmi
from jaxvec.models import svd

CORPUS = flags.DEFINE_string("corpus", None, "Anything that `jaxvec train` reads.", required=True)
DIM = flags.DEFINE_integer("dim", 100, "Singular values to find.")


def main(_: list[str]) -> None:
    counts = jaxvec.cooccurrence(CORPUS.value, window=5, window_weights="ramp", progress=False)
    bands, dim = pmi.pmi(counts.cells, 0.75, 1, positive=True), DIM.value
    matrix = vstack(bands, format="csr")
    print(f"{matrix.nnz:,} cells\n\n| Method | Seconds | Error |\n|---|--:|--:|")

    def show(name: str, method: Callable[[], tuple], exact: np.ndarray | None) -> np.ndarray:
        began = time.perf_counter()
        values = np.sort(method()[1])
        error = "" if exact is None else f"{abs(values / exact - 1).max():.1e}"
        print(f"| {name} | {time.perf_counter() - began:.1f} | {error} |", flush=True)
        return values

    exact = show("`svds` in float64", lambda: svds(matrix.astype(np.float64), dim), None)
    show("jaxvec", lambda: svd.truncated(bands, dim, 0), exact)
    show("`randomized_svd`, defaults", lambda: randomized_svd(matrix, dim, random_state=0), exact)
    show(
        "`randomized_svd`, 16 iterations",
        lambda: randomized_svd(matrix, dim, n_iter=16, random_state=0),
        exact,
    )


if __name__ == "__main__":
    app.run(main)
