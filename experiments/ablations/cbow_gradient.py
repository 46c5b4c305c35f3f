"""CBOW's true gradient against word2vec's undivided one, over the rate.

Command: python experiments/ablations/run.py cbow_gradient, with the flags that it describes.
Two Zen 3 cores, about 2 minutes. `docs/experiments.md` has the table.
The true gradient nearly matches the undivided one at twice the rate.
"""

VARY = {"cbow_gradient": ["undivided", "true"], "learning_rate": [0.05, 0.1, 0.25]}
GRIDS = [{"vary": VARY, "model": "cbow", "seeds": 2}]
REPORT = {"baseline": ["cbow_gradient=undivided", "learning_rate=0.05"]}
X = "learning_rate"
