"""The textbook count model: Penn Treebank, window 2, PPMI, and the first 100 columns of U.

    pip install treebank && python experiments/examples/penn_treebank.py

It fails unless the expected words are among the ten nearest. `docs/benchmarks.md` has its time.
The corpus is the Linguistic Data Consortium's, and is not part of jaxvec.
"""

import sys

import treebank

import jaxvec

EXPECTED = {
    "you": {"i", "we"},
    "year": {"month", "quarter"},
    "car": {"auto", "luxury", "truck"},
    "toyota": {"motor", "nissan", "honda", "lexus"},
}

tokens = treebank.penn["train"].strip().replace("\n", " <eos> ").split() + ["<eos>"]
vectors = jaxvec.train(
    [tokens],
    model="svd",
    min_count=1,
    window=2,
    window_weights="flat",
    context_smoothing=1,
    eigenvalue_exponent=0,
)
nearest = {word: [near for near, _ in vectors.most_similar(word)] for word in EXPECTED}
for word, words in nearest.items():
    print(f"{word}: {', '.join(map(str, words))}")
if missing := [word for word, expected in EXPECTED.items() if expected - set(nearest[word])]:
    sys.exit(f"Expected other neighbours for {', '.join(missing)}.")
