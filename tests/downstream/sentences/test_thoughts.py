import numpy as np
import pytest
from scipy.special import expit

import jaxvec
from jaxvec import api
from jaxvec.data import line_records


@pytest.fixture(scope="module")
def vectors(topics):
    """Documents of four sentences, each on one topic."""
    lines = sorted(topics, key=lambda line: line[0][:2])
    text = [line for start in range(0, len(lines), 4) for line in [*lines[start : start + 4], []]]
    return jaxvec.train(
        text, model="skip_thought", dim=8, hidden=12, max_length=6, epochs=3, progress=False
    )


def test_sentences_of_one_topic_become_neighbours(vectors, topics):
    encoded = jaxvec.Vectors(list(range(90)), jaxvec.encode(vectors, topics[:90]))
    nearest = [answers[0][0] for answers in encoded.neighbors(range(90), 1)]
    assert np.mean([topics[a][0][:2] == topics[b][0][:2] for a, b in enumerate(nearest)]) > 0.97
    assert not jaxvec.encode(vectors, ["", "zebra"]).any()


def test_the_encoder_is_the_papers_gru(vectors, topics):
    weights = vectors.params["network"]["params"]["encoder"]
    state, sentence = np.zeros(12), topics[0] + topics[1][:7]
    for word in sentence:
        own = vectors[word] @ weights["words"]["kernel"] + weights["bias"]
        reset, update = np.split(expit(own[:24] + state @ weights["gates"]), 2)
        state = (1 - update) * state + update * np.tanh(
            own[24:] + (reset * state) @ weights["candidate"]
        )
    np.testing.assert_allclose(jaxvec.encode(vectors, [topics[2], sentence])[1], state, atol=1e-4)


def test_expansion_maps_other_vectors_onto_ours(vectors, tmp_path):
    mixed = vectors.matrix @ np.float32(np.random.default_rng(0).normal(size=(8, 8)))
    other = jaxvec.Vectors([*vectors.words, "alias"], mixed[[*range(len(mixed)), 5]])
    jaxvec.export(other, tmp_path / "other")
    text = [["t1w1", "alias"], ["t1w1", vectors.words[5]]]
    np.testing.assert_allclose(
        *jaxvec.encode(vectors, text, expand_from=tmp_path / "other"), atol=1e-3
    )


def test_no_neighbour_lies_in_another_document(tmp_path):
    (tmp_path / "1").write_text("a a a\nb\n\nlone\n\nc\nd\n")
    (tmp_path / "2").write_text("e\nf")
    corpus = api.encoded(tmp_path, model="skip_thought", min_count=1)
    words = np.array(["-", *corpus.vocabulary.words])
    spelled = [
        "".join(words[record]) for part in line_records.triples(corpus, 2) for record in part
    ]
    assert spelled == ["aa--b-", "b-aa--", "c---d-", "d-c---", "e---f-", "f-e---"]
