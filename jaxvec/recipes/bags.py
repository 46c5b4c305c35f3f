"""Bag of words and TF-IDF. A term's vector is one-hot, and under TF-IDF as long as its IDF."""

import time

import numpy as np
from scipy.sparse import diags_array

from jaxvec.config import Config
from jaxvec.journal import Journal
from jaxvec.owned import METRICS
from jaxvec.recipes import Fitted, Job
from jaxvec.text import vocabulary
from jaxvec.text.corpus import Corpus
from jaxvec.text.lines import Lines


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
