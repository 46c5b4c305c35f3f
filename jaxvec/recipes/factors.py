"""PPMI and its truncated SVD, from the co-occurrence matrix. Neither needs JAX."""

import time

import numpy as np
from scipy.sparse import csr_array, vstack

from jaxvec._io.owned import METRICS
from jaxvec.config.run import FactorOptions, ModelOptions
from jaxvec.data import pmi
from jaxvec.errors import JaxvecError
from jaxvec.models import svd
from jaxvec.recipes import Fitted, Job
from jaxvec.runs.config import Config
from jaxvec.runs.metrics import Journal
from jaxvec.vectors.cooccurrence import Cooccurrence


def resolve(config: Config, counts: Cooccurrence) -> Config:
    """The default dimension suits any corpus: its columns beyond the matrix's rank are zero."""
    dim, most = config.model.dim, min(len(counts.words), counts.cells.width)
    if config.model.model == "svd" and most < dim != ModelOptions().dim:
        raise JaxvecError(
            f"--dim={dim} is above the {most:,} words or contexts, and an SVD has no more "
            "directions than that. Lower --dim or --min_count."
        )
    return config


def fit(config: Config, counts: Cooccurrence, job: Job) -> Fitted:
    began = time.perf_counter()

    def log(**facts: object) -> None:
        Journal(job.output).write(METRICS, {**facts, "seconds": time.perf_counter() - began})

    bands = _weighted(config.factors, counts)
    if config.model.model == "ppmi":
        log()
        return Fitted(vstack(bands, "csr"))
    rank = min(config.model.dim, len(counts.words), counts.cells.width)
    left, values, right = svd.truncated(bands, rank, config.optimizer.seed)
    log(singular_values=values.tolist())
    # A direction with no singular value is arbitrary, so it stays out at exponent 0 too.
    scale = (values > 1e-6 * values[0]) * values**config.factors.eigenvalue_exponent
    rest = [(0, 0), (0, config.model.dim - rank)]
    return Fitted.of(config, np.pad(left * scale, rest), np.pad(right * scale, rest))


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
