"""Runs the other files in this folder, and writes each one's table and plot.

    python experiments/ablations/run.py [NAME ...] --corpus=enwiki-17m.txt.xz \\
        --workdir=runs/ablations --analogy=google --similarity=wordsim353 --similarity=simlex999

Such a file has GRIDS, the keywords of one or more sweeps into one folder; REPORT, those of its
report; and X, the flag to plot against, or None. `docs/experiments.md` has the results.
"""

import runpy
import sys
from pathlib import Path
from typing import Any

from absl import app, flags, logging

import jaxvec

ABLATIONS = Path(__file__).parent
SHARED = {"max_tokens": 4_000_000, "restrict_vocab": 30_000}

FLAGS = flags.FLAGS
flags.DEFINE_string("corpus", None, "Anything that `jaxvec train` reads.", required=True)
flags.DEFINE_string("workdir", None, "For the sweeps, tables and plots.", required=True)
flags.DEFINE_multi_string("similarity", [], "Word similarity files.")
flags.DEFINE_multi_string("analogy", [], "Analogy files.")
flags.DEFINE_bool(
    "quick", False, "Plan every trial, but run only each file's first, on little text."
)


def ablate(name: str) -> None:
    ablation, folder = runpy.run_path(str(ABLATIONS / f"{name}.py")), Path(FLAGS.workdir, name)
    for place, grid in enumerate(ablation["GRIDS"]):
        options: dict[str, Any] = {n: v for n, v in SHARED.items() if n not in grid.get("vary", {})}
        options |= {"similarity": FLAGS.similarity, "analogy": FLAGS.analogy, **grid}
        if FLAGS.quick:
            options |= {} if "max_tokens" in grid.get("vary", {}) else {"max_tokens": 20_000}
            options["shard"] = f"{9999 * bool(place)}/10000"
        jaxvec.sweep(FLAGS.corpus, folder, **options)
    report = jaxvec.report(folder, **ablation["REPORT"])
    folder.with_suffix(".md").write_text(report.text("markdown") + "\n", "utf-8")
    if ablation["X"]:
        report.plot(folder.with_suffix(".png"), ablation["X"], overwrite=True)
    print(f"{name}\n\n{report}\n", flush=True)


def main(arguments: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    known = sorted(path.stem for path in ABLATIONS.glob("*.py") if not path.samefile(__file__))
    if set(arguments[1:]) - set(known):
        sys.exit(f"Choose from {', '.join(known)}.")
    try:
        for name in arguments[1:] or known:
            ablate(name)
    except jaxvec.JaxvecError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    app.run(main)
