import json
import shutil

import numpy as np
import pytest

import jaxvec
from jaxvec.cli.main import run

SENSES = [(["thing"], None), (["animal"], 0), (["dog", "hound"], 1), (["cat"], 1), (["car"], 0)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A database of five nouns in WordNet's format, in which an offset is a line's place."""
    folder, data, index = tmp_path_factory.mktemp("wordnet"), "", ""
    for place, (words, parent) in enumerate(SENSES):
        links = "000" if parent is None else f"001 @ {100 * parent:08} n 0000"
        lemmas = " ".join(f"{word} 0" for word in words)
        data += f"{100 * place:08} 03 n {len(words):02} {lemmas} {links} | gloss".ljust(99) + "\n"
        index += "".join(f"{word} n 1 0 1 0 {100 * place:08}\n" for word in words)
    for part in "noun", "verb", "adj", "adv":
        for name, text in (f"data.{part}", data), (f"index.{part}", index), (f"{part}.exc", ""):
            (folder / name).write_text(text * (part == "noun"))
    return folder


def test_look_ups(folder, capsys):
    wordnet = jaxvec.WordNet(folder)
    assert (wordnet.synonyms("Dog"), wordnet.hypernyms("dogs")) == (["hound"], ["animal"])
    assert wordnet.similarity("dog", "car") == 1 / 4 and wordnet.similarity("dog", "zebra") is None
    assert run(["thesaurus", "dog", "cat", f"--wordnet={folder}"]) == 0
    assert capsys.readouterr().out.endswith("wup similarity: 0.667\n")  # 2 × 2 / (3 + 3)
    assert run(["thesaurus", "dog", f"--wordnet={folder}/no"]) == 1


def test_the_baseline_is_evaluated(folder, tmp_path, capsys):
    (tmp_path / "pairs").write_text("dog hound 9\ndog cat 5\ncat car 1\nzebra cat 4\n")
    flags = f"--wordnet={folder}", f"--similarity={tmp_path}/pairs", "--json"
    assert run(["evaluate", "wordnet:path", *flags]) == 0
    row = json.loads(capsys.readouterr().out.splitlines()[0])
    assert (row["value"], row["covered"]) == (pytest.approx(1), 3)


def test_retrofitting_reaches_the_fixed_point_of_the_papers_update(folder, tmp_path):
    words, matrix = ["dog", "hound", "animal", "zebra"], np.float32(np.eye(4))
    links = np.array([[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [0, 0, 0, 2]]) / 2
    expected = np.linalg.solve(2 * np.eye(4) - links, matrix)
    (tmp_path / "list").write_text("Dog: hound, animal\r\nhound,animal,unknown\r\n")
    for how in {"wordnet": folder}, {"lexicon": tmp_path / "list"}:
        moved = jaxvec.retrofit(jaxvec.Vectors(words, 3 * matrix), iterations=30, **how)
        np.testing.assert_allclose(moved.matrix, expected, atol=1e-6)


@pytest.fixture
def nltk_data(tmp_path, monkeypatch):
    monkeypatch.setattr("nltk.data.path", [str(tmp_path)])
    monkeypatch.setattr("jaxvec.downstream.thesaurus.wordnet._SYSTEM", tmp_path / "absent")
    monkeypatch.delenv("WNSEARCHDIR", raising=False)
    (tmp_path / "corpora").mkdir(0o700)
    return tmp_path / "corpora"


@pytest.mark.parametrize("zipped", [False, True])
def test_nltks_own_copy_is_found(folder, nltk_data, zipped):
    shutil.copytree(folder, nltk_data / "wordnet")
    if zipped:
        shutil.make_archive(nltk_data / "wordnet", "zip", nltk_data, "wordnet")
        shutil.rmtree(nltk_data / "wordnet")
    assert jaxvec.WordNet().synonyms("dog") == ["hound"]


def test_nltks_advice_on_a_shared_folder_is_passed_on(folder, nltk_data):
    pytest.importorskip("nltk.pathsec")
    shutil.copytree(folder, nltk_data / "wordnet")
    nltk_data.parent.chmod(0o775)
    with pytest.raises(jaxvec.JaxvecError, match="writable.*chmod go-w"):
        jaxvec.WordNet().synonyms("dog")
