"""PPMI and its truncated SVD, from the co-occurrence matrix. Neither needs JAX."""

import time

from scipy.sparse import csr_array, vstack

from jaxvec.config import Config
from jaxvec.errors import JaxvecError
from jaxvec.journal import Journal
from jaxvec.models import pmi, svd
from jaxvec.recipes import Fitted, Job
from jaxvec.run_options import FactorOptions
from jaxvec.vectors.cooccurrence import Cooccurrence
from jaxvec.vectors.workdir import METRICS


def resolve(config: Config, counts: Cooccurrence) -> Config:
    return config


def fit(config: Config, counts: Cooccurrence, job: Job) -> Fitted:
    began = time.perf_counter()

    def log(**facts: object) -> None:
        Journal(job.output).write(METRICS, {**facts, "seconds": time.perf_counter() - began})

    bands = _weighted(config.factors, counts)
    if config.model.model == "ppmi":
        log()
        return Fitted(vstack(bands, "csr"))
    left, values, right = svd.truncated(bands, config.model.dim, config.optimizer.seed)
    log(singular_values=values.tolist())
    # A direction with no singular value is arbitrary, so it stays out at exponent 0 too.
    scale = (values > 1e-6 * values[0]) * values**config.factors.eigenvalue_exponent
    return Fitted.of(config, left * scale, right * scale)


def _weighted(options: FactorOptions, counts: Cooccurrence) -> list[csr_array]:
    if options.svd_of != "ppmi":
        return {"log": pmi.log_counts, "raw": pmi.raw_counts}[options.svd_of](counts.cells)
    bands = pmi.pmi(counts.cells, options.context_smoothing, options.shift, positive=True)
    if not any(band.nnz for band in bands):
        raise JaxvecError(
            f"No pair of words has a PMI above log {options.shift:g}, so every vector would be "
            "zero. Lower --shift, or use more varied text."
        )
    return bands
