"""Objects from NumPy, JAX, pandas and Arrow mean what their user means, or are refused."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import jaxvec
from jaxvec import JaxvecError, Vectors

WORDS = ["king", "france", "c", "C++"]
MATRIX = np.float32([[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0], [0, 0.1, 1]])
LINES = [[1, 2, 3], [2, 3, 4], [4, 1, 1]] * 5
COUNTED = {"model": "ppmi", "min_count": 1, "progress": False}
TEXTS = pd.DataFrame({"text": ["king", "c"], "label": [0, 1]})


@pytest.mark.parametrize(
    "corpus",
    [
        np.array(LINES),
        jnp.array(LINES),
        np.ma.masked_equal(np.pad(LINES, [(0, 0), (0, 2)]), 0),
        [list(jnp.array(line)) for line in LINES],
        pd.Series(LINES, index=range(15, 0, -1)),
        pa.array(LINES),
        pa.chunked_array([LINES[:4], LINES[4:]]),
        list(pa.array(LINES)),
        [set(line) if line == [1, 2, 3] else line for line in LINES],
    ],
    ids=lambda corpus: type(corpus).__name__,
)
def test_a_corpus_of_any_library(corpus):
    expected, found = jaxvec.train(LINES, **COUNTED), jaxvec.train(corpus, **COUNTED)
    assert found.words == expected.words and (found.matrix != expected.matrix).nnz == 0
    assert {type(word) for word in found.words} == {int}


@pytest.mark.parametrize(
    ("corpus", "remedy"),
    [
        (TEXTS.to_dict("records"), 'table\\["text"\\]'),
        (TEXTS, 'table\\["text"\\]'),
        (pa.table({"ids": LINES}), 'table\\["text"\\]'),
        (pa.array([{"text": "a", "label": "b"}]), 'table\\["text"\\]'),
        ({("a", "b"): 1}, 'table\\["text"\\]'),
        (pa.array(["a b"]), "Split it first"),
        (sparse.csr_array(np.array(LINES)), "counts"),
        (np.array(LINES) > 2, "booleans"),
        ([("the cat sat", 0), ("a dog ran", 1)], "text with its label"),
    ],
    ids=lambda each: type(each).__name__,
)
def test_what_only_looks_like_token_lists_is_refused(corpus, remedy, tmp_path):
    with pytest.raises(JaxvecError, match=remedy):
        jaxvec.train(corpus, **COUNTED)
    if isinstance(corpus, list):
        with pytest.raises(JaxvecError, match=remedy):
            jaxvec.sweep(iter(corpus), tmp_path, {"min_count": [1, 2]}, model="ppmi")


def test_a_table_of_pairs_is_its_rows():
    pairs = pd.DataFrame({"context": ["x", "y", "z"], "word": ["ab", "cd", "ab"]})
    for table in pairs, pa.table(pairs):
        assert jaxvec.train(table, context="pairs", **COUNTED).words == ["ab", "cd"]


def test_encode_takes_a_column_and_refuses_a_table():
    vectors = Vectors(WORDS, MATRIX)
    for column in TEXTS["text"], TEXTS["text"].to_numpy(), pa.table(TEXTS)["text"]:
        np.testing.assert_array_equal(jaxvec.encode(vectors, column), MATRIX[[0, 2]])
    for table in TEXTS[["text"]], pa.table(TEXTS), TEXTS.to_dict("records"), {"king": 1}:
        with pytest.raises(JaxvecError, match='table\\["text"\\]'):
            jaxvec.encode(vectors, table)


def test_encode_finds_a_token_as_a_query_does():
    normalised = Vectors(WORDS[:3] + ["7"], MATRIX, tokenizer="words")
    rows = jaxvec.encode(normalised, [["King", "France", ","], ["King of France"], [7]])
    np.testing.assert_allclose(rows, [MATRIX[:2].mean(0), MATRIX[:2].mean(0), MATRIX[3]])
    texts = ["C++", "(c++),", "C.", "King, France!"]
    rows = jaxvec.encode(Vectors(WORDS, MATRIX), texts)
    np.testing.assert_allclose(rows, [MATRIX[3], MATRIX[3], MATRIX[2], MATRIX[:2].mean(0)])


def test_phrases_are_joined_in_token_lists_of_any_case(tmp_path):
    (tmp_path / "text").write_text("".join(f"w{n} New York w{n + 1}\n" for n in range(50)))
    vectors = jaxvec.train(tmp_path / "text", model="bow", phrases=1, phrase_threshold=2)
    assert jaxvec.encode(vectors, [["New", "York"]]).indices.tolist() == [vectors.index("new_york")]


@pytest.mark.parametrize(
    ("words", "matrix"),
    [
        (pd.Series(WORDS, index=[2, 0, 3, 1]), MATRIX),
        (np.array(WORDS), jnp.array(MATRIX)),
        (pa.array(WORDS), MATRIX.tolist()),
        (pd.Index(WORDS), pd.DataFrame(MATRIX, index=WORDS)),
        (dict.fromkeys(WORDS).keys(), pd.Series(list(MATRIX))),
        ({"C++": 3, "france": 1, "c": 2, "king": 0}, MATRIX),
        (iter(WORDS), jnp.array(MATRIX, jnp.bfloat16)),
        (WORDS, sparse.coo_matrix(MATRIX)),
    ],
)
def test_vectors_of_any_library(words, matrix):
    vectors = Vectors(words, matrix)
    assert vectors.words == WORDS and vectors.sparse == sparse.issparse(matrix)
    np.testing.assert_allclose(vectors["france"], MATRIX[1], atol=0.01)
    assert vectors.most_similar("king", 1)[0][0] == "france"


@pytest.mark.parametrize(
    ("words", "matrix", "message"),
    [
        (WORDS, np.where(MATRIX == 0.9, np.nan, MATRIX), "'france', in row 2, is not finite"),
        (WORDS, sparse.csr_array(np.where(MATRIX == 0.9, np.inf, MATRIX)), "'france'"),
        (WORDS, pd.DataFrame(MATRIX, index=WORDS[::-1]), "different orders"),
        (pd.Series(WORDS, index=[2, 0, 3, 1]), pd.DataFrame(MATRIX), "different orders"),
        (pd.Series(["a", None, "b", "c"]), MATRIX, "keep_default_na"),
        (set(WORDS), MATRIX, "no order"),
        ({"king": 30, "france": 2, "c": 1, "C++": 0}, MATRIX, "in the order of the matrix"),
    ],
)
def test_vectors_that_could_mislead_are_refused(words, matrix, message):
    with pytest.raises(JaxvecError, match=message):
        Vectors(words, matrix)


@pytest.mark.parametrize("kind", [np.array, jnp.array, pd.Series, pa.array])
def test_an_array_of_integers_is_ids_whatever_its_length(kind):
    items, words = Vectors([10, 11, 12, 13], MATRIX), Vectors(["0", "1", "c", "d"], MATRIX)
    for ids in [10, 12], [10, 12, 13]:
        assert items.most_similar(kind(ids)) == items.most_similar(ids)
        np.testing.assert_array_equal(items[kind(ids)], MATRIX[np.array(ids) - 10])
    assert items.most_similar(kind([0.0, 1.0, 0.0]), 1)[0][0] == 12
    with pytest.raises(JaxvecError, match="astype"):
        words.most_similar(kind([0, 1, 0]))


def test_several_words_at_once():
    vectors = Vectors([*WORDS[:3], "nan"], MATRIX)
    for words in ["c", "king"], np.array(["c", "king"]), pd.Series(["c", "king"], index=[1, 0]):
        np.testing.assert_array_equal(vectors[words], MATRIX[[2, 0]])
        assert vectors.most_similar(words) == vectors.most_similar(["c", "king"])
    assert vectors.analogies(pd.DataFrame([WORDS[:3]])) == [vectors.analogy(*WORDS[:3])]
    assert np.nan not in vectors and vectors[[["c", "king"]] * 4].shape == (4, 2, 3)
    with pytest.raises(JaxvecError, match="a whole DataFrame"):
        vectors.neighbors(TEXTS)


def test_a_lexicon_may_be_a_table_or_a_column():
    vectors = Vectors(WORDS, MATRIX)
    expected = jaxvec.retrofit(vectors, {"king": ["c"]}).matrix
    for lexicon in pd.DataFrame([["king", "c", None]]), pd.Series({"king": ["c"]}):
        np.testing.assert_array_equal(jaxvec.retrofit(vectors, lexicon).matrix, expected)


def test_a_run_starts_from_vectors_in_memory_as_from_their_workdir(topics, tmp_path):
    options = {"sample": 0, "epochs": np.int64(1), "learning_rate": jnp.float32(0.5) / 8}
    old = jaxvec.train(topics, tmp_path / "old", dim=8, **options)
    new = jaxvec.train(topics[:99], tmp_path / "new", init_from=old, **options)
    stored = jaxvec.train(topics[:99], init_from=tmp_path / "old", **options)
    np.testing.assert_array_equal(new.matrix, stored.matrix)
    with pytest.raises(JaxvecError, match="--init_from were different"):
        jaxvec.train(topics[:99], tmp_path / "new", init_from=new, **options)


def test_ids_keep_one_type_when_a_run_goes_on(tmp_path):
    (tmp_path / "ids.txt").write_text("1 2 1 2\n" * 9)
    jaxvec.export(ids := Vectors([1, 2, 30, 40], MATRIX), tmp_path / "old.txt")
    assert jaxvec.train([[1, 2, 1, 2]] * 9, init_from=tmp_path / "old.txt").words == [1, 2, 30, 40]
    assert jaxvec.train(tmp_path / "ids.txt", init_from=ids).words == ["1", "2", "30", "40"]


@pytest.mark.parametrize(
    "options",
    [
        {"objective": "softmax", "optimizer": "adam"},
        {"objective": "hierarchical", "devices": 2, "parallel": "replicas"},
        {"model": "cbow", "objective": "hierarchical", "subwords": True},
        {"model": "glove", "devices": 2, "parallel": "exact"},
        {
            "model": "doc2vec",
            "loss": lambda p, w, n: np.float64(1) * (w * (1 - p)).sum(-1) + (n**2).mean(-1),
        },
        {"model": "skip_thought", "hidden": 4, "max_length": 4, "learning_rate": 0.02},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.filterwarnings("error::FutureWarning")  # As for a scatter of the wrong type.
def test_jax_in_64_bits_changes_nothing(topics, options):
    with jax.enable_x64():
        vectors = jaxvec.train(topics[:200], dim=4, epochs=1, progress=False, **options)
        rows = jaxvec.encode(vectors, topics[:2])
    assert vectors.matrix.dtype == rows.dtype == np.float32 and rows.any()


FORKING = """
import multiprocessing, jaxvec

def train(_=None):
    return jaxvec.train([["a", "b"]] * 9, dim=2, progress=False)

if __name__ == "__main__":
    train()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            pool.map(train, [0])
        except jaxvec.JaxvecError as error:
            print(error)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.map(train, [0]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It cannot fork.")
def test_a_forked_process_is_told_to_spawn(tmp_path):
    (tmp_path / "forking.py").write_text(FORKING)
    said = subprocess.check_output(
        [sys.executable, tmp_path / "forking.py"], text=True, timeout=100
    )
    assert 'get_context("spawn")' in said and "[Vectors(2 words, dim=2)]" in said
