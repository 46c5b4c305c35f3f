"""Times and scores jaxvec beside gensim on inputs and flags that no default was tuned to.

    python experiments/benchmarks/shapes.py --corpus=enwiki-17m.txt.xz --tokens=2000000 \\
        --analogy=questions-words.txt --similarity=wordsim353.tsv

Both are whole processes. gensim always gets one file with lines of at most 1,000 tokens, which is
its fastest way. `docs/benchmarks.md` has the results, hardware and times.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from absl import flags
from measuring import (
    COUNTED,
    FLAGS,
    LONGEST_LINE,
    cost,
    gensim_command,
    jaxvec_command,
    run,
    scores,
    write_tokens,
)

import jaxvec
from jaxvec.runs.config import Config

Text = list[list[str]]


def cut(text: Text, length: int) -> Text:
    return [line[at : at + length] for line in text for at in range(0, len(line), length)]


def joined(text: Text) -> Text:
    return [[word for line in text for word in line]]


def with_rare_words(text: Text) -> Text:
    """As many more lines of words that occur once, as make half the tokens."""
    rare = [f"r{number}" for number in range(sum(map(len, text)) // 2)]
    return text + cut([rare], 20)


def baskets(items: int, groups: int, share: float = 1) -> Callable[[Text], Text]:
    """Lines of ten equally likely ids, of which three in five are from the line's own group."""

    def make(text: Text) -> Text:
        generator, lines = np.random.default_rng(0), int(share * sum(map(len, text)) / 10)
        own, other = (
            generator.integers(groups, size=(lines, 1)),
            generator.integers(groups, size=(lines, 10)),
        )
        group = np.where(generator.random((lines, 10)) < 0.6, own, other)
        member = generator.integers(items // groups, size=(lines, 10))
        return np.strings.add(np.strings.add(group.astype(str), "x"), member.astype(str)).tolist()

    return make


class Shape(NamedTuple):
    make: Callable[[Text], Text] = lambda text: text
    options: dict[str, Any] = {}
    files: int = 1
    made_up: bool = False  # Then scored by how many nearest neighbours are of the same group.


SHAPES = {
    "usual": Shape(),
    "tiny": Shape(lambda text: cut([joined(text)[0][:10_000]], 50)),
    "short_lines": Shape(lambda text: cut(text, 3)),
    "one_line": Shape(joined),
    "5000_files": Shape(files=5000),
    "rare_words": Shape(with_rare_words, {"min_count": 1}),
    "flat_ids": Shape(baskets(50_000, 500), made_up=True),
    "ten_words": Shape(baskets(10, 2, 0.1), made_up=True),
    "one_word": Shape(lambda text: [["0x0"] * 100] * 1000, made_up=True),
    "dim_16": Shape(options={"dim": 16}),
    "dim_512": Shape(options={"dim": 512}),
    "window_1": Shape(options={"window": 1}),
    "window_20": Shape(options={"window": 20}),
    "negatives_100": Shape(lambda text: text[: len(text) // 4], {"negatives": 100}),
}

CASES: dict[str, dict[str, Any]] = {
    "skipgram": {"model": "skipgram"},
    "cbow": {"model": "cbow"},
    "skipgram_tree": {"model": "skipgram", "objective": "hierarchical"},
    "cbow_tree": {"model": "cbow", "objective": "hierarchical"},
    "subwords": {"model": "skipgram", "subwords": True},
    "doc2vec": {"model": "doc2vec", "doc2vec_mode": "dm"},  # Scored by its word vectors.
    **{name: {"model": name} for name in COUNTED},
}

flags.DEFINE_list("shapes", list(SHAPES), "The inputs to try.")
flags.DEFINE_list("cases", list(CASES)[:4], f"The models, of {', '.join(CASES)}.")
flags.DEFINE_bool("gensim", True, "Run gensim too, where it has the model.")


def write(path: Path, text: Text) -> None:
    path.write_text("".join(" ".join(line) + "\n" for line in text), "utf-8")


def scored(shape: Shape, path: Path) -> str:
    if not shape.made_up:
        return "{:.3f}, {:.3f}".format(*scores(path))
    vectors = jaxvec.load(path)
    words = vectors.words[:: max(1, len(vectors) // 2000)]
    found = zip(words, vectors.neighbors(words, 4), strict=True)
    same = [str(a).split("x")[0] == str(b).split("x")[0] for a, near in found for b, _ in near]
    return f"{np.mean(same):.3f}" if same else "finite"


def row(shape: Shape, case: str, options: dict[str, Any], folder: Path) -> list[str]:
    places = {"corpus": folder / "ours", "workdir": folder / case}
    places |= {"cache_dir": folder / f"{case}_counts"} if case in COUNTED else {}
    try:
        ours = cost(jaxvec_command("train", places | options, FLAGS.flag)).seconds
    except SystemExit as failure:
        return ["", "", str(failure).splitlines()[-1]]
    if not FLAGS.gensim or case in COUNTED:
        return [f"{ours:.1f}", "", scored(shape, folder / case)]
    try:
        theirs = cost(gensim_command(folder / "theirs", folder / "vectors", options)).seconds
    except SystemExit:  # As its tree does on a single word.
        return [f"fails / {ours:.1f}", "", scored(shape, folder / case)]
    quality = " / ".join(scored(shape, folder / each) for each in ("vectors", case))
    return [f"{theirs:.1f} / {ours:.1f}", f"{theirs / ours:.1f}×", quality]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_tokens(tokens := Path(name, "tokens.txt"))
        text = [line.split() for line in tokens.read_text("utf-8").splitlines()]
    print("| Input | Model | Seconds | Speed-up | Scores |\n|---|---|--:|--:|--:|")
    for title in FLAGS.shapes:
        shape = SHAPES[title]
        with tempfile.TemporaryDirectory() as name:
            folder, own = Path(name), shape.make(text)
            write(folder / "theirs", cut(own, LONGEST_LINE))
            (folder / "ours").mkdir()
            for number in range(shape.files):
                write(folder / "ours" / str(number), own[number :: shape.files])
            for case in FLAGS.cases:
                options = CASES[case]
                if shape.options.keys() <= Config.of(options).applicable().keys():
                    cells = row(shape, case, options | shape.options, folder)
                    print(f"| {title} | {case} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    run(main)
