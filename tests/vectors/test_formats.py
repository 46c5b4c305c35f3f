import json

import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError, Vectors

WORDS = ["the", "12", "美国", "a\u00a0b", "x\u2028y", "</s>", '"']
FORMATS = pytest.mark.parametrize("format", ["word2vec", "word2vec_binary", "glove"])


def sample(dim=5, seed=0):
    rng = np.random.default_rng(seed)
    return Vectors(WORDS, np.float32(rng.normal(size=(7, dim)) * 10.0 ** rng.integers(-9, 9, dim)))


@FORMATS
@pytest.mark.parametrize("name", ["v", "v.gz"])
def test_what_is_written_reads_back_the_same(tmp_path, format, name):
    for seed in range(60):
        vectors = sample(dim=1 + seed % 6, seed=seed)
        jaxvec.export(vectors, tmp_path / name, format=format, overwrite=True)
        loaded = jaxvec.load(tmp_path / name)
        assert loaded.words == WORDS and loaded.matrix.tobytes() == vectors.matrix.tobytes()


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_ours_and_we_read_its(tmp_path, binary):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    jaxvec.export(sample(), tmp_path / "ours", format="word2vec" + "_binary" * binary)
    theirs = keyed.load_word2vec_format(tmp_path / "ours", binary=binary)
    theirs.save_word2vec_format(str(tmp_path / "theirs"), binary=binary)
    back = jaxvec.load(tmp_path / "theirs")
    assert theirs.index_to_key == back.words == WORDS
    np.testing.assert_array_equal(back.matrix, sample().matrix)


def test_text_as_editors_save_it(tmp_path):
    (tmp_path / "v").write_bytes(b"\xef\xbb\xbf2 2\r\n\r\na 1 2e-1 \r\ncaf\xc3\t3\t4\n<unk> 0 0")
    loaded = jaxvec.load(tmp_path / "v")
    assert loaded.words == ["a", "caf\\xc3", "<unk>"]
    np.testing.assert_allclose(loaded.matrix, [[1, 0.2], [3, 4], [0, 0]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no vectors"),
        (b"3 2\na 1 2\nb 3 4\n", "promises 3 words, but it holds 2"),
        (b"a 1 2\nb 3\n", "line 2"),
        (b"a 1 2\nb 3 x\n", "line 2"),
        (b"a 1 2\nb 3 nan\n", "row 2 .* not finite"),
        (b"2 2\na \x00\x00\x80?\x00\x00\x80?\nb \x00", "ends inside row 2"),
        (b"999999999999 999999999999\na \x00\x01", "ends inside row 1"),
    ],
)
def test_bad_files(tmp_path, content, message):
    (tmp_path / "v").write_bytes(content)
    with pytest.raises(JaxvecError, match=message):
        jaxvec.load(tmp_path / "v")


@pytest.mark.parametrize("words", [["new york"], [""], ["a\nb"], [1, "1"]])
def test_words_that_would_not_read_back_are_refused(tmp_path, words):
    with pytest.raises(JaxvecError, match="cannot hold"):
        jaxvec.export(Vectors(words, np.ones((len(words), 2))), tmp_path / "v")
    assert not list(tmp_path.iterdir())


def test_an_existing_file_survives(tmp_path):
    (tmp_path / "v").write_text("precious")
    with pytest.raises(JaxvecError, match="--overwrite"):
        jaxvec.export(sample(), tmp_path / "v")
    with pytest.raises(ValueError, match="shorter"):
        jaxvec.export(Vectors(WORDS, np.ones((2, 2))), tmp_path / "v", overwrite=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_workdir_of_format_1_opens_and_a_newer_one_is_refused(tmp_path):
    record = {"format_version": 1, "options": {"tokenizer": "words"}}
    (tmp_path / "config.json").write_text(json.dumps(record))
    (tmp_path / "words.json").write_text('["king", 7]')
    np.save(tmp_path / "vectors.npy", np.eye(2, dtype=np.float32))
    assert jaxvec.load(tmp_path)["KING"].tolist() == [1, 0]
    (tmp_path / "config.json").write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(JaxvecError, match="newer jaxvec"):
        jaxvec.load(tmp_path)
