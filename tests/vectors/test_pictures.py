import json
import re
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

import jaxvec
from jaxvec.cli.main import run
from jaxvec.vectors.pictures import figures, maps

WORDS = ["</script>", "$x^$", "a&b", "美国", "<!--", "a\nb", *(f"word{i}" for i in range(54))]
MATRIX = np.float32(np.random.default_rng(0).normal(size=(60, 6)))
MATRIX[30:] = MATRIX[30] + MATRIX[30:] / 100  # A crowd.
VECTORS = jaxvec.Vectors(WORDS, MATRIX)


@pytest.mark.filterwarnings("error::UserWarning")  # As matplotlib gives for a missing glyph.
@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_every_glyph_is_drawn(tmp_path, suffix, start):
    jaxvec.plot(VECTORS, tmp_path / f"map.{suffix}", WORDS[:6], [WORDS[:3]], title="$ 地图")
    assert (tmp_path / f"map.{suffix}").read_bytes().startswith(start)


def test_no_two_labels_overlap():
    picked = maps.pick(VECTORS, WORDS[6:], [], 0, 0)
    axes = figures.labelled(maps.lay_out(VECTORS, picked, "pca", 0), "")
    assert [text.get_text() for text in axes.texts] == WORDS[6:]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_pca_keeps_the_distances_in_a_plane():
    flat = jaxvec.Vectors(list("abcd"), np.float32([[2, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -3, 0]]))
    points = maps.lay_out(flat, maps.pick(flat, [], [], 0, 4), "pca", 0).points
    np.testing.assert_allclose(np.linalg.norm(points - points[0], axis=1) ** 2, [0, 2, 4, 2], 1e-5)


def test_a_page_holds_words_as_data(tmp_path):
    (tmp_path / "arrows").write_text("a&b;美国;word1\r\nword2;word3\r\n")
    options = {"arrows": tmp_path / "arrows", "top": 60, "kind": "tsne", "title": "<b>"}
    jaxvec.plot(VECTORS, tmp_path / "map.html", **options)
    page = (tmp_path / "map.html").read_text("utf-8")
    data = json.loads(re.search('id="data">(.*?)</script>', page)[1])
    assert sorted(data["words"]) == sorted(WORDS) and "<h1>&lt;b&gt;</h1>" in page
    assert data["arrows"] == [[0, 1], [1, 2], [3, 4]]
    assert data["neighbors"][0][0][0] == VECTORS.most_similar("a&b")[0][0]


def test_the_command_draws_a_loss_curve_once(tmp_path, capsys):
    line = ["plot", f"{Path(__file__).parents[1]}/released/v1", f"{tmp_path}/a.svg", "--kind=loss"]
    assert run(line) == 0 and "mean loss" in (tmp_path / "a.svg").read_text()
    assert run(line) == 1 and "--overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.gif", {}, "must end in"),
        ("a.png", {"words": ["wodr1"]}, "Close spellings: word1"),
        ("a.png", {"words": ["word1"]}, "2 to 1,000 words"),
        ("a.png", {"arrows": ["word1"]}, "two or more"),
        ("a.png", {"kind": "loss"}, "workdir"),
    ],
)
def test_mistakes(tmp_path, name, options, message):
    with pytest.raises(jaxvec.JaxvecError, match=message):
        jaxvec.plot(VECTORS, tmp_path / name, **options)
