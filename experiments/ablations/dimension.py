"""Skip-gram's dimension.

Command: python experiments/ablate.py dimension, with the flags that it describes.
RESULT
"""

GRIDS = [{"vary": {"dim": [25, 50, 100, 300]}, "seeds": 3}]
REPORT = {"baseline": "dim=100"}
X = "dim"
