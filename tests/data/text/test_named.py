import functools
import hashlib
import http.server
import threading
import zipfile

import pytest

from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import named
from jaxvec.data.text.corpus import encode
from jaxvec.errors import JaxvecError
from jaxvec.evaluation import datasets


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A small text8.zip on a loopback server."""
    path = tmp_path / "text8.zip"
    with zipfile.ZipFile(path, "w") as zipped:
        zipped.writestr("text8", " anarchism originated")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(named, "TEXT8_URL", f"http://127.0.0.1:{server.server_port}/text8.zip")
        monkeypatch.setenv("JAXVEC_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield path
        server.shutdown()


def test_text8_is_downloaded_once(archive, monkeypatch, lines_of):
    monkeypatch.setattr(named, "TEXT8_HASH", f"md5:{hashlib.md5(archive.read_bytes()).hexdigest()}")
    assert lines_of("text8") == [["anarchism", "originated"]]
    archive.unlink()
    assert lines_of("text8") == [["anarchism", "originated"]]


def test_a_wrong_checksum_is_refused_and_not_kept(archive, lines_of):
    with pytest.raises(JaxvecError, match="Could not download text8"):
        lines_of("text8")
    assert not list((archive.parent / "cache").iterdir())


def test_docstrings_are_english():
    corpus = encode("docstrings", CorpusOptions())
    assert corpus.tokens > 500_000
    assert corpus.vocabulary.words[0] == "the" and "matrix" in corpus.vocabulary.words[:300]


def test_a_standard_set_is_downloaded_once_and_checked(archive, monkeypatch):
    (pairs := archive.with_name("pairs.tsv")).write_text("a b 1\n")
    monkeypatch.setattr(datasets, "NAMED_URL", named.TEXT8_URL.removesuffix(archive.name))
    monkeypatch.setitem(datasets.NAMED, "simlex999", (pairs.name, "0" * 64))
    with pytest.raises(JaxvecError, match="Could not download simlex999"):
        datasets.located("simlex999")
    checksum = hashlib.sha256(pairs.read_bytes()).hexdigest()
    monkeypatch.setitem(datasets.NAMED, "simlex999", (pairs.name, checksum))
    first = datasets.located("SimLex999")
    pairs.unlink()
    assert datasets.located("simlex999") == first and first.read_text() == "a b 1\n"
