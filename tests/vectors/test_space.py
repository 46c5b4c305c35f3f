import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, cosine

from jaxvec import JaxvecError, Vectors
from jaxvec.vectors import search

MATRIX = np.random.default_rng(0).normal(size=(30, 4)).astype(np.float32)


def test_neighbours_by_brute_force():
    expected = sorted((cosine(MATRIX[3], row), i) for i, row in enumerate(MATRIX) if i != 3)
    words, cosines = zip(*Vectors(list(range(30)), MATRIX).most_similar(3, top=99), strict=True)
    assert list(words) == [i for _, i in expected]
    np.testing.assert_allclose(cosines, [1 - distance for distance, _ in expected], atol=1e-6)


def test_an_analogy_never_answers_with_its_question():
    matrix = np.float32([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0.3, 1, 1], [0, 0, 0]])
    vectors = Vectors(["man", "king", "woman", "queen", "zero"], matrix)
    assert [word for word, _ in vectors.analogy("man", "king", "woman")] == ["queen", "zero"]


def test_queries_are_normalised_as_the_corpus_was():
    assert "Don\u2019t!" in Vectors(["don't"], MATRIX[:1], "words")
    assert "King" not in Vectors(["king"], MATRIX[:1], "whitespace")
    assert "17" in Vectors([17], MATRIX[:1]) and 17 in Vectors(["17"], MATRIX[:1])


def test_an_unknown_word_gets_close_spellings():
    with pytest.raises(KeyError, match="Close spellings: queen") as raised:
        Vectors(["king", "queen"], MATRIX[:2])["quen"]
    assert isinstance(raised.value, JaxvecError)


def test_queries_equal_gensims():
    matrix = np.float32(np.random.default_rng(1).normal(size=(300, 8)))
    ours = Vectors([f"w{i}" for i in range(300)], matrix)
    theirs, (a, b, c, d) = ours.to_gensim(), ours.words[5:9]
    for mine, expected in [
        (ours.most_similar([a, b], minus=c), theirs.most_similar([a, b], [c])),
        (ours.most_similar(matrix[3].tolist()), theirs.similar_by_vector(matrix[3])),
        (ours.analogy(a, b, c), theirs.most_similar([b, c], [a])),
        (ours.analogy(a, b, c, analogy_method="3cosmul"), theirs.most_similar_cosmul([b, c], [a])),
    ]:
        assert list(dict(mine)) == list(dict(expected))
        assert dict(mine) == pytest.approx(dict(expected), rel=1e-4)
    for start in range(20):
        words = ours.words[start : start + 4]
        assert ours.odd_one_out(words) == theirs.doesnt_match(words)
    assert ours.similarity(a, d) == pytest.approx(theirs.similarity(a, d), abs=1e-6)


@pytest.mark.parametrize("layout", [np.asarray, csr_array])
def test_a_batch_over_many_blocks_equals_brute_force(monkeypatch, layout):
    monkeypatch.setattr(search, "_SCORES", 5000)
    rng = np.random.default_rng(2)
    matrix = np.float32(rng.normal(size=(700, 6)))
    found = Vectors(list(range(700)), layout(matrix)).neighbors(range(600), 5)
    expected = cdist(matrix[:600], matrix, "cosine").argsort(1)[:, 1:6]
    assert [[word for word, _ in answers] for answers in found] == expected.tolist()


def test_ties_go_to_the_more_frequent_word():
    vectors = Vectors(list(range(50)), np.ones((50, 2), np.float32))
    assert [word for word, _ in vectors.most_similar(1, 3)] == [0, 2, 3]


@pytest.mark.parametrize("query", [[], np.ones(3), np.full(4, np.nan), None])
def test_a_bad_query_is_refused(query):
    with pytest.raises(JaxvecError, match="query"):
        Vectors(list(range(30)), MATRIX).most_similar(query)


def test_the_flax_layer_looks_words_up():
    vectors = Vectors(list("abc"), MATRIX[:3])
    np.testing.assert_array_equal(vectors.to_flax()(np.array([vectors.index("c")])), MATRIX[2:3])
