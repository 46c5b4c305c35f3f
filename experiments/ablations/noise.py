"""The number of negatives, the noise exponent and the subsampling threshold, one at a time.

Command: python experiments/ablations/run.py noise, with the flags that it describes.
Two Zen 3 cores, about 4 minutes. `docs/experiments.md` has the table.
More negatives help analogies, and 0.75 is the best exponent for them.
"""

GRIDS = [
    {"vary": {"negatives": [1, 5, 15]}, "sample": 1e-3, "seeds": 3},
    {"vary": {"noise_exponent": [0, 0.5, 1]}, "sample": 1e-3, "seeds": 3},
    {"vary": {"sample": [0, 1e-4, 1e-5]}, "seeds": 3},
]
REPORT = {"baseline": ["negatives=5", "noise_exponent=0.75", "sample=0.001"]}
X = None
