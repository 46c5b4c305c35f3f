"""Trains on the built-in corpus and shows some neighbours. Run it with `make demo`."""

import jaxvec

vectors = jaxvec.train("docstrings")
for word in "matrix", "file", "error", "three", "socket", "gaussian":
    print(f"{word:>9}:", *(neighbor for neighbor, _ in vectors.most_similar(word, top=7)))
