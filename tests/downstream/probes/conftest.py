import numpy as np
import pytest

import jaxvec

KINDS = ["PER", "LOC", "NOUN", "VERB", "DET"]


@pytest.fixture(scope="session")
def language():
    """Words whose spelling says nothing. Only their vectors tell their kind."""
    rng = np.random.default_rng(0)
    spelled = {"".join(rng.choice(list("abcdef"), 7)) + "ing" for _ in range(500)}
    words = dict(zip(KINDS, np.array_split(rng.permutation(sorted(spelled)), 5), strict=True))
    centres = rng.standard_normal((5, 8))
    rows = [
        centres[n] + 0.1 * rng.standard_normal(8) for n, k in enumerate(KINDS) for _ in words[k]
    ]
    every = np.concatenate(list(words.values())).tolist()
    return words, jaxvec.Vectors(every, np.float32(rows))


@pytest.fixture(scope="session")
def task_files(language, tmp_path_factory):
    """For each task a training and a test file, which share no word."""
    folder, rng, files = tmp_path_factory.mktemp("tasks"), np.random.default_rng(1), {}
    for half, (name, count) in enumerate([("train", 300), ("test", 60)]):
        ner, trees, labelled = [], [], []
        for _ in range(count):
            subject = rng.choice(["PER", "LOC"])
            rows = [
                (subject, 2, "nsubj"),
                ("VERB", 0, "root"),
                ("DET", 4, "det"),
                ("NOUN", 2, "obj"),
            ]
            if rng.random() < 0.5:  # The arc from the last word crosses the root's.
                rows = [
                    ("DET", 4, "det"),
                    (subject, 3, "nsubj"),
                    ("VERB", 0, "root"),
                    ("NOUN", 3, "obj"),
                ]
            words = [rng.choice(language[0][kind][half::2]) for kind, *_ in rows]
            for n, (word, (kind, head, label)) in enumerate(zip(words, rows, strict=True), 1):
                ner.append(f"{word} {f'B-{kind}' if kind == subject else 'O'}")
                trees.append(f"{n}\t{word}\t_\t{kind}\t_\t_\t{head}\t{label}\t_\t_")
            ner.append(""), trees.append(""), labelled.append(f"{subject},{' '.join(words)}")
        for tasks, suffix, lines in [
            (["ner"], "conll", ner),
            (["pos", "parse"], "conllu", trees),
            (["classify"], "csv", labelled),
        ]:
            (path := folder / f"{name}.{suffix}").write_text("\n".join(lines) + "\n")
            for task in tasks:
                files.setdefault(task, {})[name] = path
    jaxvec.export(language[1], folder / "vectors.txt")
    return files | {"vectors": folder / "vectors.txt"}
