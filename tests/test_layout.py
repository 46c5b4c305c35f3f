import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_run_down_the_map_of_the_code():
    table = [
        row for row in (ROOT / "docs/code.md").read_text("utf-8").splitlines() if row[:3] == "| `"
    ]
    order = [name for row in table for name in re.findall(r"`(\w+)", row.split("|")[1])]
    upward = []
    for path in (ROOT / "jaxvec").rglob("*.py"):
        own = path.relative_to(ROOT / "jaxvec").parts[0].removesuffix(".py")
        imports = (
            n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)
        )
        names = (f"{node.module}.{each.name}".split(".") for node in imports for each in node.names)
        for package, part, *_ in names if not own.startswith("__") else ():
            if package == "jaxvec" and part in order and order.index(part) < order.index(own):
                upward.append(f"{path} imports {part}")
    assert upward == []
