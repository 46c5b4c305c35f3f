from collections import Counter

import numpy as np
import pytest

import jaxvec
from jaxvec import JaxvecError
from jaxvec.config.run import CorpusOptions
from jaxvec.data.text import pairs

# The example of Levy and Goldberg (2014), as Universal Dependencies has it.
TREE = """# text = Australian scientist discovers star with telescope.
1 Australian _ ADJ _ _ 2 amod _ _
2 scientist _ NOUN _ _ 3 nsubj _ _
3 discovers _ VERB _ _ 0 root _ _
3.1 ghost _ _ _ _ _ _ 3:dep _
4 star _ NOUN _ _ 3 obj _ _
5-6 withtelescope _ _ _ _ _ _ _ _
5 with _ ADP _ _ 6 case _ _
6 telescope _ NOUN _ _ 3 obl _ _
7 . _ PUNCT _ _ 3 punct _ _
""".replace(" ", "\t")


def listed(source, trees=False):
    read = pairs.encode(source, CorpusOptions(min_count=1), trees, None)
    return [(read.vocabulary.words[w], read.contexts.words[c]) for w, c in read.ids]


@pytest.fixture(scope="module")
def by_topic():
    rng = np.random.default_rng(0)
    topics, words, contexts = rng.integers([[6], [10], [40]], size=(3, 20_000))
    return [(f"t{t}w{w}", f"c{t}/{c}") for t, w, c in zip(topics, words, contexts, strict=True)]


def test_the_papers_contexts(tmp_path, lines_of):
    (path := tmp_path / "tree.conllu").write_text(TREE)
    found = listed(path, trees=True)
    assert {c for w, c in found if w == "discovers"} == {
        "scientist/nsubj",
        "star/obj",
        "telescope/obl:with",
    }
    assert {c for w, c in found if w == "scientist"} == {"australian/amod", "discovers/nsubj-1"}
    assert len(found) == 10
    assert lines_of(path) == [["australian", "scientist", "discovers", "star", "with", "telescope"]]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("2\tamod", "9\tamod", 2),
        ("3\tobj", "_\tobj", 6),
        ("\n4\t", "\n8\t", 6),
        ("case\t_", "case", 8),
    ],
)
def test_a_malformed_line_is_named(tmp_path, old, new, line):
    (path := tmp_path / "tree.conllu").write_text(TREE.replace(old, new))
    with pytest.raises(JaxvecError, match=f"tree.conllu, line {line}:"):
        listed(path, trees=True)


@pytest.mark.parametrize(
    "row", ["{} {}\n", "{}\t{}\r\n\n", '"{}","{}"\n', "{};{}\n", '"{}"\t"{}"\n']
)
def test_files_of_pairs(tmp_path, row):
    given = [("A", "x/y"), ("b", "A")] * 2
    (path := tmp_path / "pairs").write_bytes("".join(row.format(*each) for each in given).encode())
    assert listed(path) == given
    path.write_bytes(path.read_bytes() + b"alone\n")
    with pytest.raises(JaxvecError, match="pairs, line"):
        listed(path)


def test_ppmi_is_the_formula_even_when_counts_spill(by_topic):
    options = {"context": "pairs", "context_smoothing": 1, "memory_gb": 2e-4, "progress": False}
    vectors = jaxvec.train(iter(by_topic), model="ppmi", **options)
    words, contexts = (Counter(each) for each in zip(*by_topic, strict=True))
    own = {c: n for (w, c), n in Counter(by_topic).items() if w == "t0w0"}
    expected = [np.log(n * len(by_topic) / words["t0w0"] / contexts[c]) for c, n in own.items()]
    assert vectors.matrix.shape == (60, 240)
    np.testing.assert_allclose(
        np.sort(vectors["t0w0"])[-len(own) :], np.sort(expected).clip(0), 1e-5
    )


@pytest.mark.parametrize("options", [{"model": "svd"}, {}, {"objective": "hierarchical"}], ids=str)
def test_words_and_contexts_are_learned(by_topic, purity, tmp_path, options):
    vectors = jaxvec.train(by_topic, tmp_path, context="pairs", dim=8, sample=0, **options)
    assert purity(vectors) > 0.95
    if "objective" not in options:
        contexts = jaxvec.load(tmp_path, table="context")
        assert len(contexts) == 240 and contexts.most_similar(vectors["t2w0"])[0][0][:2] == "c2"


@pytest.mark.parametrize("options", [{"model": "cbow"}, {"window": 2}, {"phrases": 1}], ids=str)
def test_what_needs_windows_is_refused(by_topic, options):
    with pytest.raises(JaxvecError, match="--context=pairs"):
        jaxvec.train(by_topic, context="pairs", **options)
