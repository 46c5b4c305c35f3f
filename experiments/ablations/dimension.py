"""Skip-gram's dimension.

Command: python experiments/ablations/run.py dimension, with the flags that it describes.
Two Zen 3 cores, about 3 minutes. `docs/experiments.md` has the table.
On 4M tokens, 100 is best but for SimLex-999.
"""

GRIDS = [{"vary": {"dim": [25, 50, 100, 300]}, "seeds": 3}]
REPORT = {"baseline": "dim=100"}
X = "dim"
