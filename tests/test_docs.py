import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest

from jaxvec import run_options, tool_options
from jaxvec.options import Options
from jaxvec.training import devices

DOCS = Path(__file__).parents[1] / "docs"


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), names := {"__name__": "docs"})
    return names


@pytest.mark.parametrize(
    "page", ["python.md", "counting.md", "vectors.md", "sweeps.md", "losses.md", "sentences.md"]
)
def test_the_python_examples_run_and_hold(page):
    assert "jaxvec" in examples(page)


@pytest.mark.parametrize("count", [1, 2, 4])
def test_the_step_under_pmap_is_gradient_descent(count):
    table = np.random.default_rng(0).random((9, 6), np.float32) - 0.5
    pairs, expected = np.array([[0, 1], [2, 0], [3, 8], [0, 8], [5, 4]]), table.copy()
    for a, b in pairs:
        pull = 0.1 / (1 + np.exp(table[a] @ table[b]))
        expected[[a, b]] += pull * table[[b, a]]
    moved = examples("scaling.md")["moved"](table, pairs, list(devices.cpu_mesh(count).devices))
    np.testing.assert_allclose(moved, expected, atol=1e-6)


def test_every_option_is_listed():
    page = (DOCS / "options.md").read_text("utf-8")
    groups = [
        g
        for g in (vars(run_options) | vars(tool_options)).values()
        if isinstance(g, type) and issubclass(g, Options)
    ]
    names = {field.name for group in groups for field in dataclasses.fields(group)}
    assert {name for name in names if f"`--{name}`" not in page} == set()
