"""The size of the corpus, scored on the items that even the smallest covers.

Command: python experiments/ablations/run.py corpus_size, with the flags that it describes.
Two Zen 3 cores, about 3 minutes. `docs/experiments.md` has the table.
Every doubling helps, analogies most.
"""

GRIDS = [
    {"vary": {"max_tokens": [1_000_000, 2_000_000, 4_000_000, 8_000_000, 16_000_000]}, "seeds": 2}
]
REPORT = {"baseline": "max_tokens=4000000"}
X = "max_tokens"
