"""All three objectives, on a vocabulary small enough for the full softmax: at one epoch,
and at about the time that one epoch of the full softmax takes.

Command: python experiments/ablations/run.py softmax, with the flags that it describes.
Two Zen 3 cores, about 3 minutes. `docs/experiments.md` has the table.
It matches the tree for an epoch, at twelve times the time.
"""

MODELS = {"model": ["skipgram", "cbow"], "learning_rate": [0.02, 0.06]}
SMALL = {"max_tokens": 1_000_000, "max_vocab": 3000}
GRIDS = [
    {
        "vary": {**MODELS, "objective": ["negative", "hierarchical", "softmax"]},
        "epochs": 1,
        **SMALL,
    },
    {"vary": MODELS, "objective": "negative", "epochs": 40, **SMALL},
    {"vary": MODELS, "objective": "hierarchical", "epochs": 25, **SMALL},
]
REPORT = {"tune": "learning_rate"}
X = None
