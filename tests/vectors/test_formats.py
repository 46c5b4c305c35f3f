import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import jaxvec
from jaxvec import JaxvecError, Vectors
from jaxvec.vectors import formats

WORDS = ["the", "12", "美国", "a\u00a0b", "x\u2028y", "</s>", '"']
FORMATS = pytest.mark.parametrize("format", ["word2vec", "word2vec_binary", "glove", "npz"])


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


@pytest.mark.parametrize("name", ["v.bin", "v.BIN.gz", "v.bin.txt", "v"])
def test_the_name_says_whether_it_is_binary(tmp_path, name):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    jaxvec.export(vectors := jaxvec.Vectors(["a", "b"], np.eye(2, 8, dtype="f4")), tmp_path / name)
    read = keyed.load_word2vec_format(str(tmp_path / name), binary=name in ("v.bin", "v.BIN.gz"))
    np.testing.assert_array_equal(read.vectors, vectors.matrix)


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
        (b"a 1 2\nb 3 nan\n", "line 2: .* not finite"),
        (b"a 1 2\r\n\r\nb 3 1e99\r\n", "line 3: .* not finite"),
        (b"a 1 2\nb 3 \xff\n", "line 2"),
        (b"1 1\na \x00\x00\x80\x7f", "row 1 .* not finite"),
        (b"PK\x03\x04 and no more", "damaged or cut off"),
        (b"2 2\na \x00\x00\x80?\x00\x00\x80?\nb \x00", "ends inside row 2"),
        (b"999999999999 999999999999\na \x00\x01", "line 1: the header claims"),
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
    with pytest.raises(ValueError, match="convert"):
        jaxvec.export(Vectors.unchecked(["a"], np.array([["x"]])), tmp_path / "v", overwrite=True)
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


@FORMATS
def test_arbitrary_words_and_values_read_back_or_are_refused(tmp_path, format):
    rng, written = np.random.default_rng(0), 0
    for _ in range(150):
        tops = rng.choice([0x30, 0x100, 0x3100, 0x10000, 0x110000], 4, p=[0.1, 0.3, 0.3, 0.1, 0.2])
        words = ["".join(map(chr, rng.integers(top, size=rng.integers(1, 5)))) for top in tops]
        bits = rng.integers(2**32, size=(4, rng.integers(1, 5)), dtype=np.uint32)
        vectors = Vectors(words, np.nan_to_num(bits.view(np.float32)))
        try:
            jaxvec.export(vectors, tmp_path / "v", format=format, overwrite=True)
        except JaxvecError as error:
            assert "cannot hold" in str(error)
            continue
        loaded, written = jaxvec.load(tmp_path / "v"), written + 1
        assert loaded.words == words and loaded.matrix.tobytes() == vectors.matrix.tobytes()
    assert written > 75


@FORMATS
@pytest.mark.parametrize("limit", [1, 37, 200, 999])
def test_a_limit_gives_the_first_words_wherever_chunks_end(tmp_path, monkeypatch, format, limit):
    monkeypatch.setattr(formats, "_CHUNK", 101)
    matrix = np.float32(np.random.default_rng(0).normal(size=(200, 3)))
    jaxvec.export(Vectors([f"w{i}" for i in range(200)], matrix), tmp_path / "v", format=format)
    np.testing.assert_array_equal(jaxvec.load(tmp_path / "v", limit=limit).matrix, matrix[:limit])


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_late_bad_line_is_named(tmp_path, monkeypatch, end):
    monkeypatch.setattr(formats, "_CHUNK", 101)
    lines = [b"300 2", *(b"w%d 1 2" % i for i in range(300))]
    lines[233] += b"x"
    (tmp_path / "v").write_bytes(end.join(lines))
    assert len(jaxvec.load(tmp_path / "v", limit=232)) == 232
    with pytest.raises(JaxvecError, match="line 234:"):
        jaxvec.load(tmp_path / "v")


def test_a_repeated_word_keeps_its_first_row(tmp_path):
    (tmp_path / "v").write_text("3 1\na 1\nb 2\na 3\n")
    loaded = jaxvec.load(tmp_path / "v")
    assert (loaded.words, loaded.matrix.tolist()) == (["a", "b"], [[1], [2]])


def test_npz_keeps_ids_sparsity_and_the_tokenizer(tmp_path):
    jaxvec.export(Vectors([7, 3], sparse.csr_array(np.eye(2)), "words"), tmp_path / "v.npz")
    loaded = jaxvec.load(tmp_path / "v.npz")
    assert (loaded.words, loaded.tokenizer, loaded.sparse) == ([7, 3], "words", True)
    assert sparse.load_npz(tmp_path / "v.npz").toarray().tolist() == [[1, 0], [0, 1]]


def test_a_strangers_npz_loads_unless_it_is_pickled(tmp_path):
    np.savez_compressed(tmp_path / "a", vocab=["x", "y"], embeddings=np.eye(2))
    assert jaxvec.load(tmp_path / "a.npz")["y"].tolist() == [0, 1]
    np.savez(tmp_path / "b", words=np.array(["x", "y"], object), vectors=np.eye(2))
    with pytest.raises(JaxvecError, match="never loaded"):
        jaxvec.load(tmp_path / "b.npz")


def test_the_projectors_labels_stay_in_line(tmp_path):
    from google.protobuf import text_format
    from tensorboard.plugins.projector import ProjectorConfig

    vectors = Vectors(["a\tb", "\u00a0", "", "new york"], sample().matrix[:4])
    jaxvec.export(vectors, tmp_path / "p", format="projector")
    config = text_format.Parse(
        (tmp_path / "p/projector_config.pbtxt").read_text(), ProjectorConfig()
    )
    labels = (tmp_path / "p" / config.embeddings[0].metadata_path).read_text().splitlines()
    assert labels == ["a\\u0009b", "\\u00a0", '""', "new york"]
    values = np.loadtxt(
        tmp_path / "p" / config.embeddings[0].tensor_path, np.float32, delimiter="\t"
    )
    np.testing.assert_array_equal(values, vectors.matrix)
    with pytest.raises(JaxvecError, match="--overwrite"):
        jaxvec.export(vectors, tmp_path / "p", format="projector")


@pytest.mark.parametrize(("run", "own"), [("v1", "word"), ("v2-glove", "sum")])
def test_the_tables_of_a_released_run(run, own):
    folder = Path(__file__).parents[1] / "released" / run
    tables = {t: jaxvec.load(folder, table=t, limit=4).matrix for t in ("word", "context", "sum")}
    np.testing.assert_array_equal(tables[own], np.load(folder / "vectors.npy")[:4])
    np.testing.assert_array_equal(tables["context"], np.load(folder / "contexts.npy")[:4])
    np.testing.assert_allclose(tables["word"] + tables["context"], tables["sum"], atol=1e-6)
    assert not tables[own].flags.owndata and not tables[own].flags.writeable


def test_a_released_sparse_run_opens_and_has_no_contexts():
    folder = Path(__file__).parents[1] / "released" / "v2-ppmi"
    assert jaxvec.load(folder).matrix.shape == (6, 6)
    with pytest.raises(JaxvecError, match="has none"):
        jaxvec.load(folder, table="context")
