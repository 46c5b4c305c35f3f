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

    scores = jaxvec.evaluate(
        VECTORS, similarity=pairs, analogy=analogies, restrict_vocab=14, sections=False
    )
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


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_sections_count_what_the_queries_answer(tmp_path, method):
    vectors, rng = VECTORS.first(12), np.random.default_rng(2)
    names, text, right = ["city", "family", "gram1"], "", {}
    for name in names:
        items = [rng.choice(vectors.words, 4, replace=False).tolist() for _ in range(60)]
        text += f": {name}\n" + "".join(" ".join(item) + "\n" for item in items)
        right[name] = np.mean(
            [vectors.analogy(*item[:3], analogy_method=method)[0][0] == item[3] for item in items]
        )
    (tmp_path / "set").write_text(text)
    right |= {"semantic": (right["city"] + right["family"]) / 2, "syntactic": right["gram1"]}
    _, *parts = jaxvec.evaluate(vectors, analogy=tmp_path / "set", analogy_method=method)
    assert {s.metric.removeprefix("accuracy/"): s.value for s in parts} == pytest.approx(right)


def test_a_comparison_uses_the_items_that_all_cover(tmp_path):
    rng, words = np.random.default_rng(3), [f"w{i}" for i in range(60)]
    good, noise = (jaxvec.Vectors(words, np.float32(rng.normal(size=(60, 5)))) for _ in "ab")
    pairs = [rng.choice(words, 2, replace=False).tolist() for _ in range(200)]
    (tmp_path / "set").write_text("".join(f"{a} {b} {good.similarity(a, b)}\n" for a, b in pairs))
    named = {"good": good, "same": good.first(50), "noise": noise}
    rows = jaxvec.evaluate(named, similarity=tmp_path / "set")[:6]
    assert {row.covered for row in rows} == {sum(set(pair) <= set(words[:50]) for pair in pairs)}
    assert rows[2].value == jaxvec.evaluate(noise.first(50), similarity=tmp_path / "set")[0].value
    leads = {(row.vectors, row.against): row for row in rows[3:]}
    assert (leads["good", "same"].value, leads["good", "same"].p_value) == (0, 1)
    assert leads["good", "noise"].p_value < 1e-6 and leads["good", "noise"].low > 0.5
