"""Bag of words and TF-IDF. A term's vector is one-hot, and under TF-IDF as long as its IDF."""

import time

import numpy as np
from scipy.sparse import diags_array

from jaxvec._io.owned import METRICS
from jaxvec.data.text import vocabulary
from jaxvec.data.text.corpus import Corpus
from jaxvec.data.text.lines import Lines
from jaxvec.recipes import Fitted, Job
from jaxvec.runs.config import Config
from jaxvec.runs.metrics import Journal


def resolve(config: Config, corpus: Corpus) -> Config:
    return config


def fit(config: Config, corpus: Corpus, job: Job) -> Fitted:
    """`corpus` has all its words, so that no n-gram reaches across one that was dropped."""
    from sklearn.feature_extraction.text import TfidfTransformer

    began, lines = time.perf_counter(), Lines.of(corpus).with_ngrams(config.model.ngrams)
    totals = np.bincount(lines.ids, minlength=len(lines.words))
    terms, places = vocabulary.choose(lines.words, totals, config.corpus)
    idf = TfidfTransformer().fit(lines.renumbered(terms.words, places).counts()).idf_
    lengths = idf if config.model.model == "tfidf" else np.ones(len(idf))
    Journal(job.output).write(METRICS, {"seconds": time.perf_counter() - began})
    return Fitted(diags_array(np.float32(lengths), format="csr"), more={"idf": idf}, terms=terms)
