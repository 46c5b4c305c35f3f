import dataclasses
import re
from pathlib import Path

from jaxvec import config
from jaxvec.options import Options

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_examples_run_and_hold():
    blocks = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {"__name__": "docs"})


def test_every_option_is_listed():
    page = (DOCS / "options.md").read_text("utf-8")
    groups = [g for g in vars(config).values() if isinstance(g, type) and issubclass(g, Options)]
    names = {field.name for group in groups for field in dataclasses.fields(group)}
    assert {name for name in names if f"`--{name}`" not in page} == set()
