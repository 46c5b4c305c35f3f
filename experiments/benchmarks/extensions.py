"""Times a user's model, optimiser, sampler, loss and loop beside built-in skip-gram.

    python experiments/benchmarks/extensions.py --corpus=enwiki-17m.txt.xz \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

The cases take turns, seed by seed. `docs/benchmarks.md` has the results and the hardware.
"""

import functools
import tempfile
from pathlib import Path
from typing import Any

import jax
import numpy as np
from absl import flags
from measuring import FLAGS, cost, jaxvec_command, run, scores, timed, write_tokens

import jaxvec

EXAMPLES = Path(__file__).parents[1] / "examples"

flags.DEFINE_integer("seeds", 3, "Runs of each case to average.", lower_bound=1)


def commands(tokens: Path, folder: Path) -> None:
    (folder / "adam.py").write_text("import optax\n\nadam = optax.adam(0.03)\n")
    cases = {
        "Built-in skip-gram": {},
        "The model `Biased`": {"model": f"{EXAMPLES}/biased.py:Biased"},
        "`optax.adam(0.03)`": {"optimizer": f"{folder}/adam.py:adam"},
        "`--sampler=in_batch`": {"sampler": "in_batch"},
        "A user's negative sampling": {"loss": f"{EXAMPLES}/own_losses.py:negative_sampling"},
        "A user's sampled softmax": {"loss": f"{EXAMPLES}/own_losses.py:sampled_softmax"},
    }
    measured: dict[str, list] = {name: [] for name in cases}
    for seed in range(FLAGS.seeds):
        for name, options in cases.items():
            with tempfile.TemporaryDirectory() as output:
                given = {"corpus": tokens, "workdir": output, "seed": seed, **options}
                whole = cost(jaxvec_command("train", given, FLAGS.flag)).seconds
                training = jaxvec.load(output).history[-1]["seconds"]
                measured[name].append([whole, training, *scores(Path(output))])
    print("| Case | Process, s | Training, s | Speed | Analogy | Similarity |\n|---|" + "--:|" * 5)
    first = np.mean(next(iter(measured.values())), 0)
    for name, rows in measured.items():
        whole, training, analogy, similarity = np.mean(rows, 0)
        speed = f"{first[0] / whole:.0%} / {first[1] / training:.0%}"
        quality = f"{analogy:.3f} | {similarity:.3f}"
        print(f"| {name} | {whole:.1f} | {training:.1f} | {speed} | {quality} |")


def own_loop(corpus: Path, **options: Any) -> jaxvec.Vectors:
    """The loop of `docs/python.md`."""
    trainer = jaxvec.Trainer(corpus, **options)

    @functools.partial(jax.jit, donate_argnums=0, compiler_options=trainer.compiler_options)
    def run_chunk(state: Any, chunk: Any) -> Any:
        return jax.lax.fori_loop(0, chunk.steps, lambda i, s: trainer.step(s, chunk[i])[0], state)

    state = trainer.init()
    for chunk in trainer.chunks():
        state = run_chunk(state, chunk)
    return trainer.vectors(state)


def loops(tokens: Path) -> None:
    """Each has to compile anew, so that neither gains from the other."""
    seconds: list[list[float]] = []
    for seed in range(FLAGS.seeds):
        seconds.append([])
        for job in functools.partial(jaxvec.train, devices=1), own_loop:
            jax.clear_caches()
            seconds[-1].append(timed(job, tokens, seed=seed, progress=False)[0])
    train, own = np.mean(seconds, 0)
    print(
        f"\nOn one device, train takes {train:.1f} s and the loop {own:.1f} s: {train / own:.0%}."
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tokens(tokens := Path(folder, "tokens.txt"))
        commands(tokens, Path(folder))
        loops(tokens)


if __name__ == "__main__":
    run(main)
