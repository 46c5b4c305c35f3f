import bz2
import gzip
import lzma
import zipfile
from collections import Counter

import numpy as np
import pytest

from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import corpus, pieces, sources
from jaxvec.data.text.tokenizers import TOKENIZERS
from jaxvec.errors import JaxvecError

TEXT = "The café, open.\n\nthe END"
LINES = [["the", "café", "open"], ["the", "end"]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("tokenizer", ["words", "whitespace"])
def test_line_ends_and_byte_order_mark(tmp_path, lines_of, end, encoding, tokenizer):
    (tmp_path / "a").write_bytes(f"é b{end}{end} c\td {end}".encode(encoding))
    assert lines_of(tmp_path / "a", tokenizer=tokenizer) == [["é", "b"], ["c", "d"]]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_must_be_named(tmp_path, lines_of, encoding):
    (tmp_path / "a").write_bytes(TEXT.encode(encoding))
    assert lines_of(tmp_path / "a", encoding=encoding) == LINES
    with pytest.raises(JaxvecError, match=r"a, line 1: .*--encoding"):
        lines_of(tmp_path / "a")


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(tmp_path, lines_of, suffix, module):
    path, data = tmp_path / f"a.{suffix}", module.compress(TEXT.encode())
    path.write_bytes(data)
    assert lines_of(path) == LINES
    path.write_bytes(data[:-9])
    with pytest.raises(JaxvecError, match="damaged or cut off"):
        lines_of(path)


def test_every_member_of_a_zip(tmp_path, lines_of):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, text in [("d/2", "c"), ("d/1", "a b"), ("__MACOSX/d/._1", "\0")]:
            archive.writestr(name, text)
    assert lines_of(tmp_path / "a.zip") == [["a", "b"], ["c"]]


def test_folders_globs_and_lists(tmp_path, lines_of):
    (tmp_path / "sub").mkdir()
    for name, text in [("a[1].txt", "a"), ("b.md", "b"), ("sub/c.txt", "c"), (".DS_Store", "\0")]:
        (tmp_path / name).write_text(text)
    assert lines_of(tmp_path) == lines_of(f"{tmp_path}/**") == [["a"], ["b"], ["c"]]
    assert lines_of(f"{tmp_path}/**/*.txt") == [["a"], ["c"]]
    assert lines_of([tmp_path / "b.md", str(tmp_path / "a[1].txt")]) == [["b"], ["a"]]


def test_linked_folders_are_read_once(tmp_path, lines_of):
    for name in "corpus", "elsewhere":
        (tmp_path / name).mkdir()
        (tmp_path / name / "a").write_text(name)
        (tmp_path / "corpus" / f"to-{name}").symlink_to(tmp_path / name)
    assert lines_of(tmp_path / "corpus") == [["corpus"], ["elsewhere"]]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
@pytest.mark.parametrize("seed", range(5))
def test_pieces_change_nothing(tmp_path, lines_of, monkeypatch, tokenizer, seed):
    monkeypatch.setattr(sources, "PIECE_CHARACTERS", 61)
    monkeypatch.setattr(corpus, "_SLAB", 28)
    rng = np.random.default_rng(seed)
    text = "".join(rng.choice([*"abÉ中国'-_.,<>\u0301\u00a0  \t", " ", "\n", "\n"], 3000))
    (tmp_path / "a").write_text(text, "utf-8")
    lines = [TOKENIZERS[tokenizer].split(line) for line in text.split("\n")]
    counts = Counter(word for line in lines for word in line)
    expected = [kept for line in lines if (kept := [w for w in line if counts[w] >= 2])]

    assert lines_of(tmp_path / "a", min_count=2, tokenizer=tokenizer) == expected
    encoded = corpus.encode(tmp_path / "a", CorpusOptions(min_count=2, tokenizer=tokenizer))
    common = [(word, count) for word, count in counts.most_common() if count >= 2]
    assert list(zip(*encoded.vocabulary, strict=True)) == common
    assert encoded.longest_line == max(map(len, expected))


def test_one_line_longer_than_a_piece(tmp_path, lines_of, monkeypatch):
    monkeypatch.setattr(sources, "PIECE_CHARACTERS", 50)
    (tmp_path / "a").write_text("alpha beta " * 500)
    assert lines_of(tmp_path / "a") == [["alpha", "beta"] * 500]
    (tmp_path / "a").write_text("x" * 500)
    with pytest.raises(JaxvecError, match="without a space"):
        lines_of(tmp_path / "a")


def test_token_lists_are_verbatim_and_read_once(lines_of, monkeypatch):
    monkeypatch.setattr(pieces, "_PIECE_TOKENS", 3)
    lines = [["New York", "", "a\nb"], [7, "7", -1], [], ["New York"]]
    assert lines_of(line for line in lines) == [line for line in lines if line]
    assert lines_of(np.array([[5, 6], [6, 7]])) == [[5, 6], [6, 7]]


def test_rare_words_are_dropped_or_unknown(lines_of):
    lines = [list("aaabbcd")]
    assert lines_of(lines, max_vocab=2) == [list("aaabb")]
    assert lines_of(lines, min_count=2, unknown="?") == [list("aaabb??")]
    assert lines_of(lines, max_vocab=2, unknown="?") == [list("aaa????")]
    assert lines_of(lines, min_count=2, unknown="b") == [list("aaabbbb")]
    vocabulary = corpus.encode(lines, CorpusOptions(min_count=3, unknown="?")).vocabulary
    assert (vocabulary.words, vocabulary.counts.tolist()) == (["?", "a"], [4, 3])


def test_describes_what_changed(tmp_path):
    (tmp_path / "a").write_text("The The cat cat, dog")
    text = corpus.encode(tmp_path / "a", CorpusOptions(min_count=2)).describe()
    assert "Read 5 tokens of 3 words; kept 4 tokens of 2 words" in text
    assert "changed 3 of the 5" in text and "'The' -> 'the'" in text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No file found"),
        (b"", "holds no words"),
        (b" ... \n", "holds no words"),
        (b"a\nb\n\x00\x01", "line 3: this is binary"),
        (b"a a b", "--min_count=5 .* count of 2"),
    ],
)
def test_bad_files(tmp_path, lines_of, content, message):
    if content is not None:
        (tmp_path / "a").write_bytes(content)
    with pytest.raises(JaxvecError, match=message):
        lines_of(tmp_path / "a", min_count=5)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (iter(["a sentence"]), "list of tokens"),
        (["a sentence"], "lists of tokens"),
        ([[1.5]], "strings or integers"),
        ([[["nested"]]], "strings or integers"),
        ([], "holds no words"),
        (None, "iterable of token lists"),
    ],
)
def test_bad_token_lists(lines_of, source, message):
    with pytest.raises(JaxvecError, match=message):
        lines_of(source)


def test_max_tokens_stops_reading(lines_of):
    def endless():
        while True:
            yield ["a", "b", "c"]

    assert lines_of(endless(), max_tokens=4) == [["a", "b", "c"], ["a"]]
