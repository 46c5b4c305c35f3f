"""The window's size, and symmetric against one-sided context.

Command: python experiments/ablations/run.py window, with the flags that it describes.
Two Zen 3 cores, about 4 minutes. `docs/experiments.md` has the table.
Both sides beat one, and wider helps all but SimLex-999.
"""

GRIDS = [{"vary": {"context": ["symmetric", "left", "right"], "window": [2, 5, 10]}, "seeds": 2}]
REPORT = {"baseline": ["context=symmetric", "window=5"]}
X = "window"
