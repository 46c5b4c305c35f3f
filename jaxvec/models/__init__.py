"""The `Model` protocol, and one file for each built-in model.

A model's file is imported only when the model is used, so that those without JAX never wait for it.
"""

import importlib

from jaxvec.models.base import BaseModel

# By the value of --model, which is also the name of the file.
BUILT_IN = {
    "skipgram": "SkipGram",
    "cbow": "Cbow",
    "doc2vec": "Doc2vec",
    "skip_thought": "SkipThought",
    "glove": "Glove",
    "ppmi": "Ppmi",
    "svd": "Svd",
    "bow": "Bow",
    "tfidf": "Tfidf",
}
DEFAULT = "skipgram"
WITH_ENCODERS = ("doc2vec", "skip_thought")  # Those with an `encode` method for new text.


def built_in(name: str) -> BaseModel:
    """The model of this name, with its default options."""
    return getattr(importlib.import_module(f"{__name__}.{name}"), BUILT_IN[name])()
