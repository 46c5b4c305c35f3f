"""What jaxvec's own shortcuts cost, against the paper's algorithm.

Command: python experiments/ablations/run.py shortcuts, with the flags that it describes.
Two Zen 3 cores, about 20 minutes. `docs/method.md` has the table.
The defaults are within 0.008 of the textbook in analogies.
"""

OBJECTIVES = ["negative", "hierarchical"]
GRIDS = [
    {
        "vary": {"model": ["skipgram", "cbow"], "objective": OBJECTIVES, "textbook": [False, True]},
        "seeds": 3,
    },
    {"vary": {"objective": OBJECTIVES, "halo": [True]}, "seeds": 2},
    {"vary": {"max_move": [0]}, "seeds": 3},
]
REPORT: dict[str, str] = {}
X = None
