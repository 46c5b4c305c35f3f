"""The window's size, and symmetric against one-sided context.

Command: python experiments/ablate.py window, with the flags that it describes.
RESULT
"""

GRIDS = [{"vary": {"context": ["symmetric", "left", "right"], "window": [2, 5, 10]}, "seeds": 2}]
REPORT = {"baseline": ["context=symmetric", "window=5"]}
X = "window"
