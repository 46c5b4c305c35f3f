"""The settings of Levy, Goldberg and Dagan (2015), one at a time.

Command: python experiments/ablations/run.py levy, with the flags that it describes.
Two Zen 3 cores, about 2 minutes. `docs/experiments.md` has the table.
About half of their findings show on 4M tokens.
"""

COUNTED = {"model": ["svd", "ppmi"]}
GRIDS = [
    {"vary": {**COUNTED, "context_smoothing": [0.75, 1]}},
    {"vary": COUNTED, "shift": 5},
    {"vary": {"eigenvalue_exponent": [0, 1]}, "model": "svd"},
    {"vary": {"model": ["svd", "ppmi", "skipgram"], "analogy_method": ["3cosadd", "3cosmul"]}},
    {"vary": {"model": ["svd", "skipgram"]}, "table": "sum"},
]
REPORT = {"test": "items"}
X = None
