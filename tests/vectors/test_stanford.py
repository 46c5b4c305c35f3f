import gzip
import random
import struct

import numpy as np
import pytest

import jaxvec
from jaxvec.errors import JaxvecError


def records(data):
    return list(struct.iter_unpack("<iid", data))


def packed(rows):
    return b"".join(struct.pack("<iid", *row) for row in rows)


@pytest.fixture
def counts(tmp_path):
    line = [f"wörd{n}" for n in np.random.default_rng(0).zipf(1.3, 4000) % 90]
    result = jaxvec.cooccurrence([line])
    result.save(tmp_path)
    return result


def test_the_layout_is_stanfords(tmp_path):
    jaxvec.cooccurrence([["b", "a", "a"]], min_count=1).save(tmp_path / "new")
    assert (tmp_path / "new" / "vocab.txt").read_text() == "a 2\nb 1\n"
    written = (tmp_path / "new" / "cooccurrence.bin").read_bytes()
    assert records(written) == [(1, 1, 2.0), (1, 2, 1.5), (2, 1, 1.5)]


def test_shuffled_split_and_compressed_records_read_back(counts, tmp_path):
    halves = [
        (i, j, x / 2) for i, j, x in records((tmp_path / "cooccurrence.bin").read_bytes())
    ] * 2
    random.Random(0).shuffle(halves)
    (tmp_path / "shuffled.bin.gz").write_bytes(gzip.compress(packed(halves)))
    typed = (tmp_path / "vocab.txt").read_text("utf-8").replace(" ", "\t").replace("\n", "\r\n\r\n")
    (tmp_path / "typed.txt").write_bytes(typed.encode("utf-8-sig"))
    shuffled = jaxvec.read_cooccurrence(
        tmp_path / "shuffled.bin.gz", tmp_path / "typed.txt", memory_gb=1e-4
    )
    for read in jaxvec.read_cooccurrence(tmp_path), shuffled:
        assert read.words == counts.words and (read.matrix != counts.matrix).nnz == 0


@pytest.mark.parametrize("users", [False, True])
def test_a_one_sided_matrix_is_not_taken_for_a_cut_one(topics, tmp_path, users):
    lines = (
        [[f"user{n % 3}", f"item{n}"] for n in range(50)] if users else [*topics, ["t0w0", "end"]]
    )
    counts = jaxvec.cooccurrence(lines, context="right", min_count=1)
    counts.save(tmp_path)
    assert (jaxvec.read_cooccurrence(tmp_path).matrix != counts.matrix).nnz == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: bytes(160), "record 1 is"),
        (lambda data: data[:-3], "ends inside a record"),
        (lambda data: data[:-16], "is cut off"),
        (lambda data: data[:320], "is cut off"),
        (lambda data: packed(random.Random(0).sample(records(data), 2000)), "is cut off"),
        (lambda data: data[:16] + packed([(1, 9999, 1)]), "record 2 is .*--vocab"),
        (lambda data: packed([(-(2**31), 1, 1)]), "must lie in the vocabulary"),
        (lambda data: packed([(1, 1, float("nan"))]), "finite"),
        (lambda data: packed([(1, 1, -1)]), "not negative"),
    ],
)
def test_bad_cells_are_refused_every_time(counts, tmp_path, spoil, message):
    path = tmp_path / "cooccurrence.bin"
    path.write_bytes(spoil(path.read_bytes()))
    for _ in range(2):
        with pytest.raises(JaxvecError, match=message):
            jaxvec.read_cooccurrence(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "no words"), ("a 2\nb\n", "line 2: expected"), ("a 2\na 1\n", "listed twice")],
)
def test_a_bad_vocabulary_is_refused(counts, tmp_path, text, message):
    (tmp_path / "vocab.txt").write_text(text)
    with pytest.raises(JaxvecError, match=message):
        jaxvec.read_cooccurrence(tmp_path)


def test_saving_loses_nothing(counts, tmp_path):
    with pytest.raises(JaxvecError, match="exists"):
        counts.save(tmp_path)
    with pytest.raises(JaxvecError, match="has a space"):
        jaxvec.cooccurrence([["new york", "a"]], min_count=1).save(tmp_path, overwrite=True)
    assert jaxvec.read_cooccurrence(tmp_path).words == counts.words
