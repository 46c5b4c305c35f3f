import numpy as np
import pytest
from gensim.models.phrases import Phrases

import jaxvec
from jaxvec.data.text import phrases


def word2phrase(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return (bigram_count - min_count) / worda_count / wordb_count * corpus_word_count


@pytest.fixture(scope="module")
def text():
    """Runs of up to four words that belong together, among single ones."""
    rng = np.random.default_rng(0)
    units = [[f"w{w}" for w in rng.integers(60, size=1 + n % 4)] for n in range(80)] + [["ha"] * 3]
    return [
        sum((units[u] for u in rng.integers(81, size=rng.integers(1, 9))), []) for _ in range(500)
    ]


@pytest.mark.parametrize(
    ("score", "theirs", "threshold"),
    [("word2phrase", word2phrase, 9.1), ("gensim", "default", 1.3), ("npmi", "npmi", 0.51)],
)
def test_two_passes_equal_gensims(text, lines_of, monkeypatch, score, theirs, threshold):
    monkeypatch.setattr(phrases, "_SLAB", 4 * 101)
    expected = text
    for _ in range(2):
        expected = list(Phrases(expected, 3, threshold, scoring=theirs)[expected])
    options = {"phrase_score": score, "phrase_threshold": threshold, "phrase_min_count": 3}
    assert lines_of(text, phrases=2, **options) == expected
    assert max(word.count("_") for line in expected for word in line) >= 2


def test_a_run_applies_its_phrases_to_later_text(tmp_path):
    (tmp_path / "c").write_text("".join(f"a{n} New York b{n} york\n" for n in range(50)))
    jaxvec.train(tmp_path / "c", tmp_path / "run", model="bow", phrases=1, phrase_threshold=2)
    vectors = jaxvec.load(tmp_path / "run")
    row = jaxvec.encode(vectors, ["In new York, a1 york"])
    assert {vectors.words[i] for i in row.indices} == {"new_york", "a1", "york"}
    assert vectors.index("New York") == vectors.index("new_york")
