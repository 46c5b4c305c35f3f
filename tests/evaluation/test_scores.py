import numpy as np
import pytest

import jaxvec

WORDS = [f"w{i}" for i in range(12)] + ["W1", "W2", "late"]
VECTORS = jaxvec.Vectors(WORDS, np.float32(np.random.default_rng(0).normal(size=(15, 3))))


def test_scores_equal_gensims(tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors(3)
    keyed.add_vectors(WORDS, VECTORS.matrix)
    rng = np.random.default_rng(1)
    items = [rng.choice([*WORDS[:12], "late", "absent"], 4, replace=False) for _ in range(900)]
    pairs, analogies = tmp_path / "pairs", tmp_path / "analogies"
    pairs.write_text("".join(f"{a.upper()}\t{b}\t{rng.integers(9)}\n" for a, b, *_ in items))
    analogies.write_text(": all\n" + "".join(" ".join(item) + "\n" for item in items))

    scores = jaxvec.evaluate(VECTORS, similarity=pairs, analogy=analogies, restrict_vocab=14)
    pearson, spearman, unknown = keyed.evaluate_word_pairs(pairs, restrict_vocab=14)
    accuracy, sections = keyed.evaluate_word_analogies(analogies, restrict_vocab=14)
    assert [s.value for s in scores] == pytest.approx([spearman[0], pearson[0], accuracy], abs=1e-4)
    assert scores[0].covered == round(900 * (1 - unknown / 100))
    assert scores[2].covered == len(sections[-1]["correct"] + sections[-1]["incorrect"])
    assert all(s.low < s.value < s.high and s.total == 900 for s in scores)
    assert scores[1].high - scores[1].low == pytest.approx(
        3.92 / scores[1].covered ** 0.5, rel=0.15
    )


def test_no_coverage_gives_no_value(tmp_path):
    (tmp_path / "pairs").write_text("a b 1\nc d 2\n")
    (tmp_path / "analogies").write_text("a b c d\n")
    scores = jaxvec.evaluate(VECTORS, similarity=tmp_path / "pairs", analogy=tmp_path / "analogies")
    assert [(score.value, score.covered) for score in scores] == [(None, 0)] * 3
