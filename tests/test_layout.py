import ast
import graphlib
import re
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

import jaxvec
from jaxvec import models
from jaxvec.models.skipgram import SkipGram

ROOT = Path(__file__).parents[1]
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for path in (ROOT / "jaxvec").rglob("*.py")
}


def imports(tree):
    """The package's modules that are named anywhere in an import, or in a string for one."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            names = [f"{node.module}.{each.name}" for each in node.names]
            yield from (name if name in TREES else node.module for name in names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.Constant) and re.fullmatch(r"jaxvec\.[\w.]+", str(node.value)):
            yield node.value.rstrip(".")


GRAPH = {
    name: {each for each in imports(tree) if each in TREES} - {"jaxvec", name}
    for name, tree in TREES.items()
}


def test_imports_run_down_the_map_of_the_code():
    rows = (ROOT / "docs/code.md").read_text("utf-8").split("\n## ")[0].splitlines()
    order = [
        name
        for row in rows
        if row[:3] == "| `"
        for name in re.findall(r"`(\w+)", row.split("|")[1])
    ]

    def rank(module):
        return order.index(module.split(".")[1])

    inner = {
        name: each for name, each in GRAPH.items() if name not in ("jaxvec", "jaxvec.__main__")
    }
    assert [(a, b) for a, others in inner.items() for b in others if rank(b) < rank(a)] == []
    # The package itself offers every public name, so only the commands may take one from it.
    for name, tree in TREES.items():
        plain = [x.name for n in ast.walk(tree) if isinstance(n, ast.Import) for x in n.names]
        taken = [
            x.name for n in ast.walk(tree) if getattr(n, "module", "") == "jaxvec" for x in n.names
        ]
        upward = "jaxvec" in plain or set(taken) & jaxvec._HOMES.keys()
        assert not upward or name.startswith("jaxvec.cli"), name


def test_no_imports_run_in_a_circle():
    assert len(list(graphlib.TopologicalSorter(GRAPH).static_order())) == len(TREES)


# Where a model's name is also that of something else.
NAMESAKES = {
    "jaxvec.config.tools": {"glove"},  # A file format,
    "jaxvec.vectors.formats": {"glove"},
    "jaxvec.config.user_losses": {"glove"},  # a loss,
    "jaxvec.downstream.sentences": {"bow", "tfidf"},  # and encoders that take any vectors.
    "jaxvec.downstream.sentences.bags": {"tfidf"},
}
TABLES = {"inputs", "outputs", "top_nodes", "deep_nodes", "input_biases", "output_biases"}


def test_shared_code_names_no_model_and_no_table():
    found = []
    for name, tree in TREES.items():
        own = name.removeprefix("jaxvec.models.")
        if name == "jaxvec.models" or own in models.BUILT_IN:
            continue
        strings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}
        named = strings & models.BUILT_IN.keys() - NAMESAKES.get(name, set())
        named |= {
            each for each in GRAPH[name] if each.removeprefix("jaxvec.models.") in models.BUILT_IN
        }
        named |= strings & TABLES if own == name else set()
        found += [(name, each) for each in named]
    assert found == []


def test_five_files_lead_from_train_to_the_step(topics):
    files = []

    class Spy(SkipGram):
        def loss(self, params, batch):
            files.append([frame.filename for frame in traceback.extract_stack()])
            return super().loss(params, batch)

    jaxvec.train(topics[:50], model=Spy(), dim=4, epochs=1, progress=False)
    ours = [name for name in files[-1] if name.startswith(str(ROOT / "jaxvec"))]
    step = ours.index(str(ROOT / "jaxvec/training/step.py"))
    assert len(set(ours[: step + 1])) <= 5, ours


@pytest.mark.parametrize("command", ["train --model=svd --dim=2", "count"])
def test_counting_and_solving_import_no_jax(topics_file, tmp_path, command):
    where = "--output" if command == "count" else "--workdir"
    arguments = [*command.split(), f"--corpus={topics_file}", f"{where}={tmp_path}"]
    code = (
        f"from jaxvec.cli.main import run, sys; sys.exit(run({arguments}) or 'jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
