"""What jaxvec's own shortcuts change: shared negatives, the cap on moves and the batch.

Command: python experiments/ablations/run.py approximations, with the flags that it describes.
Two Zen 3 cores, about 10 minutes. `docs/experiments.md` has the table.
Sharing 16 negatives costs 0.03 in analogies, and is 25 times faster.
"""

GRIDS = [
    {"vary": {"shared_negatives": [None, 0, 4, 64]}, "seeds": 2},
    {"vary": {"batch_size": [None, 32768], "max_move": [1, 0]}, "seeds": 2},
]
REPORT = {"baseline": ["shared_negatives=auto", "batch_size=auto", "max_move=1"]}
X = None
