"""Similarity and analogy scores, by gensim's protocol."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from jaxvec.config import EvaluationOptions, ScoreOptions
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import datasets
from jaxvec.files import path_of
from jaxvec.vectors.space import Vectors, dense

_RESAMPLES = 1000
_SCORES_AT_ONCE = 2**24


class Score(NamedTuple):
    """A value with its 95% interval, on `covered` of `total` items. None where undefined."""

    dataset: str
    metric: str
    value: float | None
    low: float | None
    high: float | None
    covered: int
    total: int


class Sets(NamedTuple):
    """The items of each file, with its name."""

    similarity: list[tuple[str, list]]
    analogy: list[tuple[str, list]]


Estimate = tuple[float | None, float | None, float | None]  # value, low, high


def evaluate(vectors: Vectors, **options: object) -> list[Score]:
    """Scores vectors on similarity and analogy files. The keywords are EvaluationOptions."""
    chosen = EvaluationOptions.of(options)
    if not chosen.similarity and not chosen.analogy:
        raise JaxvecError("Nothing to evaluate on. Give --similarity=FILE or --analogy=FILE.")
    return score(vectors, read_sets(chosen, chosen.encoding), chosen.restrict_vocab)


def read_sets(options: ScoreOptions, encoding: str) -> Sets:
    return Sets(
        [(p.name, datasets.read_pairs(p, encoding)) for p in map(path_of, options.similarity)],
        [(p.name, datasets.read_analogies(p, encoding)) for p in map(path_of, options.analogy)],
    )


def score(vectors: Vectors, sets: Sets, restrict_vocab: int) -> list[Score]:
    # Case is folded, and the first (most frequent) spelling stands for all.
    first: dict[str, int] = {}
    folded = (str(word).lower() for word in vectors.words[:restrict_vocab])
    spelling = np.array([first.setdefault(word, row) for row, word in enumerate(folded)])
    size = len(spelling)
    unit = vectors.unit if size == len(vectors) else vectors.unit[:size]

    def rows(items: Sequence[Sequence[str]]) -> np.ndarray:
        """[items, words] rows; an unknown word's is past the end."""
        found = {word: first.get(word.lower(), vectors.find(word)) for i in items for word in i}
        return np.array([[size if found[w] is None else found[w] for w in i] for i in items])

    scores = []
    for name, pairs in sets.similarity:
        ids = rows([pair[:2] for pair in pairs])
        known = ids.max(1) < size
        cosines = (unit[ids[known, 0]] * unit[ids[known, 1]]).astype(np.float64).sum(1)
        human = np.array([pair.score for pair in pairs])[known]
        for metric, statistic in ("spearman", _spearman), ("pearson", _pearson):
            estimate = _bootstrap(statistic, cosines, human)
            scores.append(Score(name, metric, *estimate, len(human), len(pairs)))
    for name, questions in sets.analogy:
        ids = rows(questions)
        known = ids.max(1) < size
        right = _answers(unit, spelling, ids[known, :3]) == ids[known, 3]
        scores.append(Score(name, "accuracy", *_proportion(right), len(right), len(ids)))
    return scores


def _answers(unit: Any, spelling: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """3CosAdd on [n, 3] rows. No spelling of a question's own words may be its answer."""
    variants = np.flatnonzero(spelling != np.arange(len(spelling)))
    answers = np.empty(len(questions), int)
    size = max(1, _SCORES_AT_ONCE // len(spelling))
    columns = unit.T if isinstance(unit, np.ndarray) else unit.T.tocsr()
    for start in range(0, len(questions), size):
        batch = questions[start : start + size]
        # Questions share their words, so this takes fewer products than one a question.
        distinct, places = np.unique(batch, return_inverse=True)
        near, (a, b, c) = dense(unit[distinct] @ columns), places.T
        cosines = near[b]
        cosines -= near[a]
        cosines += near[c]
        np.put_along_axis(cosines, batch, -np.inf, 1)
        asked = variants[np.isin(spelling[variants], batch)]
        question, variant = np.nonzero((batch[:, :, None] == spelling[asked]).any(1))
        cosines[question, asked[variant]] = -np.inf
        answers[start : start + size] = spelling[cosines.argmax(1)]
    return answers


def _pearson(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Along the last axis; NaN, with no warning, for a resample that is constant."""
    x, y = x - x.mean(-1, keepdims=True), y - y.mean(-1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1))


def _spearman(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return _pearson(stats.rankdata(x, axis=-1), stats.rankdata(y, axis=-1))


def _bootstrap(statistic: Callable[..., np.ndarray], x: np.ndarray, y: np.ndarray) -> Estimate:
    if len(set(x)) < 2 or len(set(y)) < 2:
        return None, None, None
    generator = np.random.default_rng(0)
    draws = (generator.integers(len(x), size=(50, len(x))) for _ in range(_RESAMPLES // 50))
    values = np.concatenate([statistic(x[draw], y[draw]) for draw in draws])
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(statistic(x, y)), float(low), float(high)


def _proportion(right: np.ndarray) -> Estimate:
    """The bootstrap of a proportion is a binomial, so it needs no resampling."""
    if not len(right):
        return None, None, None
    low, high = stats.binom.interval(0.95, len(right), right.mean())
    return float(right.mean()), float(low / len(right)), float(high / len(right))
