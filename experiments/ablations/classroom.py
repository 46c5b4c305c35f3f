"""The classroom recipe for text8, on the whole corpus, beside the same with jaxvec's optimiser.

Command: python experiments/ablations/run.py classroom, with the flags that it describes.
Two Zen 3 cores, about 6 minutes. `docs/experiments.md` has the table.
It leaves the vectors undertrained: analogies 0.086, against 0.286 with our optimiser.
"""

TEXT = {"max_tokens": None, "max_vocab": 30_000, "unknown": "<unk>", "min_count": 1}
MODEL = {"dim": 100, "window": 3, "window_weights": "flat", "epochs": 2}
# A rate of 0.2 on the mean loss of 128 centres is one of 0.2 / 128 on their summed loss.
RECIPE = {"negatives": 100, "sample": 0, "batch_size": 128, "max_move": 0}
GRIDS = [
    {**TEXT, **MODEL, **RECIPE, "learning_rate": 0.2 / 128, "schedule": "constant"},
    {**TEXT, **MODEL},
]
REPORT = {"test": "items"}
X = None
