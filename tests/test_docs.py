import dataclasses
import re
import shlex
from pathlib import Path

import pytest

import jaxvec
import jaxvec.config.tools
from jaxvec import config
from jaxvec.cli.main import run
from jaxvec.config.options import Options
from jaxvec.downstream.probes import options as probe_options
from jaxvec.downstream.thesaurus import options as thesaurus_options
from jaxvec.runs.config import built_in_options

DOCS = Path(__file__).parents[1] / "docs"


def examples(page):
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), names := {"__name__": "docs"})
    return names


PAGES = {path.name: path.read_text("utf-8") for path in DOCS.glob("*.md")}


@pytest.mark.parametrize("page", sorted(name for name in PAGES if "```python" in PAGES[name]))
def test_the_python_examples_run_and_hold(page):
    assert "jaxvec" in examples(page)


def test_every_option_is_listed():
    page = (DOCS / "options.md").read_text("utf-8")
    modules = config.run, config.runtime, config.tools, probe_options, thesaurus_options
    every = [each for module in modules for each in vars(module).values()] + [built_in_options()]
    groups = [each for each in every if isinstance(each, type) and issubclass(each, Options)]
    names = {field.name for group in groups for field in dataclasses.fields(group)}
    assert {name for name in names if f"`--{name}`" not in page} == set()


def test_the_maths_names_functions_that_exist():
    named = re.findall(r"`(\S+\.py): (\w+)`", PAGES["maths.md"])
    assert len(named) > 20
    for path, name in named:
        assert re.search(
            rf"(def|class) {name}\b", (DOCS.parent / "jaxvec" / path).read_text("utf-8")
        )


def test_every_link_leads_to_a_heading():
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
            assert (target := page.parent / file if file else page).exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings
                ]


def test_the_readmes_path_from_text_to_a_table(topics_file, tmp_path, monkeypatch):
    """Its own commands and loss, on less text and with a set that needs no download."""
    monkeypatch.chdir(tmp_path)
    readme = (DOCS.parent / "README.md").read_text("utf-8")
    Path("corpus.txt").write_text(topics_file.read_text()[:20_000].replace("t0w0", "king"))
    Path("wordsim353").write_text("t1w1 t1w2 9\nt1w1 t2w2 1\nt3w1 t3w2 8\nt3w1 t4w2 2\n")
    Path("google").write_text("t1w1 t1w2 t2w1 t2w2\n")
    Path("margin.py").write_text(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)[0])
    scripts = "".join(re.findall(r"```sh\n(.*?)```", readme, re.DOTALL))
    lines = re.findall(r"^jaxvec (.*)", scripts.replace("\\\n", ""), re.M)
    for line in (shlex.split(each, comments=True) for each in lines):
        assert run(line + ["--workers=1"] * (line[0] == "sweep")) == 0, line
    assert "margin\\_loss" in Path("table.tex").read_text()
    assert "king" in jaxvec.load("vectors.bin")
    exec("\n".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), names := {})
    assert issubclass(names["Scaled"], jaxvec.Model)
