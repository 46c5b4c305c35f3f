import numpy as np
import pytest


@pytest.fixture(scope="session")
def sets(tmp_path_factory):
    """Evaluation files for `topics`: a pair scores high within a topic."""
    folder, rng = tmp_path_factory.mktemp("sets"), np.random.default_rng(0)
    pairs = [(*rng.integers(3, size=2), *rng.choice(10, 2, replace=False)) for _ in range(60)]
    lines = (f"t{a}w{i} t{b}w{j} {5 * (a == b) + rng.random():.3f}\n" for a, b, i, j in pairs)
    (folder / "pairs").write_text("".join(lines))
    lines = (f"t{a}w{i} t{a}w{j} t{b + 3}w{i} t{b + 3}w{j}\n" for a, b, i, j in pairs)
    (folder / "questions").write_text("".join(lines))
    return {"similarity": folder / "pairs", "analogy": folder / "questions"}
