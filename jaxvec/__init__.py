"""Word embeddings in functional JAX. Names load on first use, so queries never wait for JAX."""

import importlib
from typing import TYPE_CHECKING, Any

from jaxvec._io import forks as forks

if TYPE_CHECKING:
    from jaxvec import losses as losses
    from jaxvec.api import batches as batches
    from jaxvec.api import cooccurrence as cooccurrence
    from jaxvec.api import evaluate as evaluate
    from jaxvec.api import read_cooccurrence as read_cooccurrence
    from jaxvec.config.options import option as option
    from jaxvec.data.batches import Batch as Batch
    from jaxvec.downstream.probes.running import probe as probe
    from jaxvec.downstream.probes.saved import load_probe as load_probe
    from jaxvec.downstream.sentences import encode as encode
    from jaxvec.downstream.thesaurus.retrofitting import retrofit as retrofit
    from jaxvec.downstream.thesaurus.wordnet import WordNet as WordNet
    from jaxvec.errors import JaxvecError as JaxvecError
    from jaxvec.models.model import Model as Model
    from jaxvec.models.products import scores as scores
    from jaxvec.runs.run import train as train
    from jaxvec.runs.trainer import Trainer as Trainer
    from jaxvec.sweeps.reports import report as report
    from jaxvec.sweeps.running import sweep as sweep
    from jaxvec.training.params import Table as Table
    from jaxvec.training.sparse import all_rows as all_rows
    from jaxvec.training.sparse import sparse_grad as sparse_grad
    from jaxvec.vectors.cooccurrence import Cooccurrence as Cooccurrence
    from jaxvec.vectors.formats import export as export
    from jaxvec.vectors.pictures import plot as plot
    from jaxvec.vectors.pictures.arcs import draw_arcs as draw_arcs
    from jaxvec.vectors.space import Vectors as Vectors
    from jaxvec.vectors.stored import load as load

__version__ = "0.6.0"

_HOMES = {
    "train": "runs.run",
    "Model": "models.model",
    "Table": "training.params",
    "Batch": "data.batches",
    "Trainer": "runs.trainer",
    "scores": "models.products",
    "all_rows": "training.sparse",
    "sparse_grad": "training.sparse",
    "option": "config.options",
    "batches": "api",
    "cooccurrence": "api",
    "read_cooccurrence": "api",
    "Cooccurrence": "vectors.cooccurrence",
    "load": "vectors.stored",
    "export": "vectors.formats",
    "evaluate": "api",
    "plot": "vectors.pictures",
    "sweep": "sweeps.running",
    "report": "sweeps.reports",
    "encode": "downstream.sentences",
    "probe": "downstream.probes.running",
    "load_probe": "downstream.probes.saved",
    "draw_arcs": "vectors.pictures.arcs",
    "WordNet": "downstream.thesaurus.wordnet",
    "retrofit": "downstream.thesaurus.retrofitting",
    "Vectors": "vectors.space",
    "JaxvecError": "errors",
}
__all__ = [*_HOMES, "losses"]


def __getattr__(name: str) -> Any:
    if name == "losses":
        return importlib.import_module("jaxvec.losses")
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxvec' has no attribute {name!r}")
    return getattr(importlib.import_module(f"jaxvec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
