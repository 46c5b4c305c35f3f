"""Skip-gram, CBOW, GloVe and SVD at five epochs and window 5, each with its rate tuned.

Command: python experiments/ablations/run.py objectives, with the flags that it describes.
Two Zen 3 cores, about 8 minutes. `docs/experiments.md` has the table.
On 4M tokens the SVD wins analogies, and the tree beats negatives at 2.7 times the time.
"""

WORD2VEC = {"model": ["skipgram", "cbow"], "objective": ["negative", "hierarchical"]}
SAME = {"window": 5, "window_weights": "ramp", "sample": 1e-3, "seeds": 2}
GRIDS = [
    {"vary": {**WORD2VEC, "learning_rate": [0.025, 0.05, 0.1]}, **SAME},
    {"vary": {"learning_rate": [0.5, 1.0, 2.0]}, "model": "glove", "epochs": 5, **SAME},
    {"model": "svd", **SAME},
]
REPORT = {"tune": "learning_rate"}
X = "seconds"
