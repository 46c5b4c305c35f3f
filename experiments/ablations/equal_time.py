"""The same models with as many epochs as fit in the time of skip-gram's five.

Command: python experiments/ablations/run.py equal_time, with the flags that it describes.
Two Zen 3 cores, about 4 minutes. `docs/experiments.md` has the table.
At equal time negative sampling beats the tree.
"""

RATES = {"learning_rate": [0.025, 0.05, 0.1]}
SAME = {"window": 5, "window_weights": "ramp", "sample": 1e-3, "seeds": 2}
GRIDS = [
    {"vary": {"model": ["skipgram", "cbow"], **RATES}, "epochs": 5, **SAME},
    {"vary": RATES, "model": "skipgram", "objective": "hierarchical", "epochs": 2, **SAME},
    {"vary": RATES, "model": "cbow", "objective": "hierarchical", "epochs": 3, **SAME},
    {"vary": {"learning_rate": [0.5, 1.0, 2.0]}, "model": "glove", "epochs": 7, **SAME},
    {"model": "svd", **SAME},
]
REPORT = {"tune": ["learning_rate", "epochs"]}
X = None
