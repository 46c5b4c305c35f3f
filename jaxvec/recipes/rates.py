"""The automatic learning rates. `docs/method.md` has the rules, and how near the best they score.

A run that sees each word only a few times ends before its vectors have got far, and gains from a
higher rate. A long one is only made noisier by it.
"""

import math
from typing import NamedTuple

import numpy as np

from jaxvec.data.text.vocabulary import Vocabulary
from jaxvec.runs.config import Config


class Rates(NamedTuple):
    """Each optimiser's rate in a long run, and the most by which a short run multiplies it."""

    sgd: float
    adagrad: float
    adam: float
    most: float = 1
    long: float = 700  # The times that such a run trains on an average word.


_RATES = {
    ("skipgram", "negative"): Rates(0.05, 0.42, 0.04, most=2, long=430),
    ("skipgram", "hierarchical"): Rates(0.035, 0.35, 0.019, most=3),
    ("skipgram", "softmax"): Rates(0.06, 0.55, 0.035, most=1.3),
    ("cbow", "negative"): Rates(0.05, 0.42, 0.022, most=3),
    ("cbow", "hierarchical"): Rates(0.04, 0.35, 0.013, most=3.3, long=880),
    ("cbow", "softmax"): Rates(0.11, 0.5, 0.035, most=1.3),
    ("doc2vec", "negative"): Rates(0.05, 0.25, 0.05),
    ("glove", "negative"): Rates(0.45, 0.5, 0.0364, most=3.5, long=1200),
    ("skip_thought", "negative"): Rates(0.016, 0.07, 0.016),
}
# The rate times the contexts that move, or are moved by, one hidden vector at once, at most.
_MOST_SGD = {"negative": 1, "hierarchical": 0.8, "softmax": 1}
_MOST_FOR_GLOVE = {"sgd": 0.1, "adagrad": 0.15}  # The rate where every cell has full weight.
_USUAL_CONTEXTS = 10  # With more in its mean, CBOW needs less of AdaGrad and Adam too.


def times_seen(config: Config, vocabulary: Vocabulary, kept: float = 1) -> float:
    """How often a run trains on an average word, if subsampling keeps that share of the tokens.

    Words below the usual --min_count are not counted, or they would make any run seem short.
    """
    words = max(1, int((vocabulary.counts >= 5).sum()))
    return config.optimizer.epochs * kept * int(vocabulary.counts.sum()) / words


def of_windows(config: Config, seen: float, contexts: float) -> float:
    """For word2vec and doc2vec.

    Args:
      config: the run's.
      seen: its `times_seen`.
      contexts: how many an average token has.
    """
    model, objective, rule = config.model.model, config.model.objective, config.optimizer.optimizer
    rates = _RATES[model, objective]
    if config.subwords.subwords:  # Each n-gram learns from many words, so no run is that short.
        rates = rates._replace(
            most=1 if model == "skipgram" and rule == "sgd" else min(2, rates.most)
        )
    # AdaGrad's steps shrink as its sums grow. Where a vector is a mean, that is nearly enough.
    damped = rule == "adagrad" and (model != "skipgram" or config.subwords.subwords)
    rate = getattr(rates, rule) * _shortness(rates, seen) ** (0.3 if damped else 1)
    if model == "skipgram":
        if rule == "sgd":  # Long vectors lose analogies at a high rate.
            rate *= min(1, max(0.025 / rates.sgd, math.sqrt(100 / config.model.dim)))
        return _rounded(min(rate, 1 / contexts) if rule == "sgd" else rate)
    if config.model.cbow_gradient == "true":  # Each context then gets only its share.
        return _rounded(rate * (2.2 if rule == "sgd" else 1))
    if rule == "sgd":
        return _rounded(min(rate, _MOST_SGD[objective] / contexts))
    return _rounded(rate * min(1, math.sqrt(_USUAL_CONTEXTS / contexts)))


def of_glove(config: Config, seen: float, counts: np.ndarray) -> float:
    """A cell's gradient goes with its weight, which Adam undoes by itself.

    In text most cells lie far below x_max, so a higher one shrinks their gradients. In baskets of a
    few items, most of the `counts` may lie above it.
    """
    rates, rule, glove = _RATES["glove", "negative"], config.optimizer.optimizer, config.glove
    if rule == "adam":
        return rates.adam
    shrunk = min(4, max(1, (glove.x_max / 10) ** (glove.alpha / 2)))
    sample = counts[:: max(1, len(counts) // 2**14)]
    weight = float(np.mean(np.minimum(1, sample / glove.x_max) ** glove.alpha))
    rate = getattr(rates, rule) * shrunk * _shortness(rates, seen)
    return round(min(rate, _MOST_FOR_GLOVE[rule] / weight**1.5), 3)


def of_skip_thought(config: Config) -> float:
    rate = getattr(_RATES["skip_thought", "negative"], config.optimizer.optimizer)
    return rate * min(1, 96 / config.thoughts.hidden)


def _shortness(rates: Rates, seen: float) -> float:
    return min(rates.most, max(1, (rates.long / seen) ** 0.6))


def _rounded(rate: float) -> float:
    return float(f"{rate:.3g}")
