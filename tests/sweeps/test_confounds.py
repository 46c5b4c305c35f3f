"""A report says when something other than the varied flags could explain a difference."""

import pytest

import jaxvec

AUTOMATIC, SHORTCUTS = "The automatic", "Shortcuts ("


@pytest.mark.parametrize(
    ("vary", "fixed", "said", "unsaid"),
    [
        ({"negatives": [1, 15]}, {}, ["shared_negatives differs", "(shared negatives"], []),
        ({"negatives": [1, 15]}, {"shared_negatives": 8}, [SHORTCUTS], [AUTOMATIC]),
        ({"negatives": [1, 15]}, {"textbook": True}, [], [AUTOMATIC, SHORTCUTS]),
        ({"dim": [8, 400]}, {}, ["automatic learning_rate differs"], [SHORTCUTS]),
        ({"dim": [8, 400]}, {"learning_rate": 0.05}, [], [AUTOMATIC, SHORTCUTS]),
        ({"objective": ["negative", "hierarchical"]}, {}, ["sampled paths", "learning_rate"], []),
    ],
    ids=str,
)
def test_the_notes_name_what_else_differs(topics, tmp_path, vary, fixed, said, unsaid):
    options = {"sample": 0, "epochs": 1, "workers": 1, "progress": False, **fixed}
    report = jaxvec.sweep(
        topics[:200], tmp_path, vary, **{"dim": 8} if "dim" not in vary else {}, **options
    )
    text = " ".join(report.text().split())
    assert [each for each in said + unsaid if each in text] == said
