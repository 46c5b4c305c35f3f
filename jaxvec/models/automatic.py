"""The sizes and rates that suit most models. `docs/method.md` has the rules, and says why.

A run that sees each word only a few times ends before its vectors have got far, and gains from a
higher rate. A long one is only made noisier by it.
"""

import math
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from jaxvec.data.datasets import CellDataset, Dataset
from jaxvec.models.base import Flags


class Sizes(NamedTuple):
    """Numbers of tokens or cells. A run gets a smaller batch if it would have too few `steps`."""

    tile: int
    batch: int
    round: int
    steps: int = 1500


class StepSizes(NamedTuple):
    """The usual sizes for a run that is long enough, in each mode."""

    replicas: Sizes
    exact: Sizes
    more_rows: int = 0  # Of length --dim, beyond one for each word and one for each context.
    flags: Mapping[str, Any] = types.MappingProxyType({})  # To fill in before all else.


class Rates(NamedTuple):
    """Each optimiser's rate in a long run, and the most by which a short run multiplies it."""

    sgd: float
    adagrad: float
    adam: float
    most: float = 1
    long: float = 700  # The times that such a run trains on an average word.

    def of(self, flags: Flags) -> float:
        """The rate in a long run. A user's optimiser has its own, so this one then goes unused."""
        return getattr(self, optimizer_name(flags))

    def shortness(self, data: Dataset, flags: Flags) -> float:
        return min(self.most, max(1, (self.long / data.times_seen(flags["epochs"])) ** 0.6))


PAIR_RATES = Rates(0.05, 0.42, 0.04, most=2, long=430)  # Where each center predicts its contexts.
CELL_RATES = Rates(0.05, 0.15, 0.0364)  # For a squared error of which every cell has full weight.
_NETWORK_RATE = 0.001  # Adam's usual one.

# The batch and the round, by objective. A replica's batch stays in its core's cache.
_REPLICAS = {"negative": (256, 2**18), "hierarchical": (256, 2**18), "softmax": (256, 2**15)}
_EXACT = {"negative": (65536, 2**22), "hierarchical": (16384, 2**22), "softmax": (1024, 2**17)}
_TREE_BATCH = 128  # Of a replica in skip-gram. Whole paths take twice the room.
_WINDOW_STEPS = 6000  # With a quarter as many, skip-gram loses 0.01 in analogies.
# A token then moves 60 rows. With 12 tokens, XLA takes their norms on another thread, far slower.
_OWN_NEGATIVES = StepSizes(Sizes(1, 16, 2**18), Sizes(1, 4096, 2**22, _WINDOW_STEPS))
_WINDOW_SHARERS, _SINGLE_SHARERS = 64, 96  # Tokens that share negatives. More cost analogies.
_WINDOW_DRAWS = 1.6  # Shared negatives for each that a center's window would draw.
_MOST_SHARED = 128  # Negatives, unless that is under twice --negatives.
_LARGE_TILE = 64  # With shared negatives, it moves fewer rows.


def optimizer_name(flags: Flags) -> str:
    name = flags["optimizer"]
    return name if isinstance(name, str) and name in Rates._fields else "sgd"


def has_own_negatives(flags: Flags) -> bool:
    """Whether each prediction draws its own negatives, as in the paper."""
    return "negatives" in flags and flags.get("shared_negatives", 0) == 0


def step_sizes(data: Dataset, flags: Flags) -> StepSizes:
    if isinstance(data, CellDataset):
        tile = 1 if flags["textbook"] else 16
        return StepSizes(Sizes(tile, 2048, 2**20), Sizes(tile, 2**17, 2**23))
    if data.given_pairs:
        return single_target_sizes(data, flags)
    if has_own_negatives(flags):
        return _OWN_NEGATIVES
    objective, reach = flags.get("objective", "negative"), max(1, data.window.reach)
    if objective == "hierarchical":  # It loses more where a tile's edge cuts windows.
        batch = _TREE_BATCH // 2 if flags["textbook"] else _TREE_BATCH
        sizes = tiled(round_up(2.5 * reach, 16), objective, batch)
    else:
        large = _LARGE_TILE if objective == "negative" and not data.as_pairs else 0
        sizes = tiled(round_up(1.5 * reach, 16), objective, large_tile=large)
    return sizes._replace(exact=sizes.exact._replace(steps=_WINDOW_STEPS))


def single_target_sizes(data: Dataset, flags: Flags) -> StepSizes:
    """For models in which each hidden vector predicts one word."""
    objective = flags.get("objective", "negative")
    tile = min(
        64, max(24 if objective == "negative" else 16, round_up(1.5 * data.window.reach, 16))
    )
    if objective != "negative":
        return tiled(tile, objective)
    groups = 1 if has_own_negatives(flags) else 3
    return tiled(tile, objective, groups * tile * max(1, _SINGLE_SHARERS // tile))


def tiled(tile: int, objective: str, batch: int = 0, large_tile: int = 0) -> StepSizes:
    usual_batch, round_size = _REPLICAS[objective]
    exact = Sizes(max(tile, large_tile), *_EXACT[objective])
    return StepSizes(Sizes(tile, batch or usual_batch, round_size), exact)


def flags_for(data: Dataset, flags: Flags) -> dict[str, Any]:
    if isinstance(data, CellDataset):
        return {"learning_rate": CELL_RATES.of(flags)}
    # On pairs, each of a center's pairs meets other negatives.
    draws = 1 if data.as_pairs else _WINDOW_DRAWS * data.contexts_a_token
    few = not data.as_pairs and flags.get("negatives", 0) * draws < 16  # More would flatter them.
    return {
        **negatives_for(flags, draws, single_targets=data.given_pairs, multiple=2 if few else 16),
        "path_slots": path_slots(flags, pooled=data.given_pairs),
        "halo": 2 * flags["tile_size"] < 3 * data.window.reach,
        "learning_rate": pair_rate(PAIR_RATES, data, flags),
    }


def negatives_for(
    flags: Flags, draws: float, single_targets: bool, multiple: int = 16
) -> dict[str, int]:
    """As many shared negatives as `draws` times --negatives, and how many tiles share them.

    Quality follows the number of different negatives that a word meets, and hardly how many words
    share them. Only replicas share them between tiles. The exact mode has larger tiles instead.
    """
    if "negatives" not in flags or has_own_negatives(flags):
        return {}
    negatives, tile = flags["negatives"], flags["tile_size"]
    least = max(min(round(negatives * draws), _MOST_SHARED), 2 * negatives, tile / 4)
    sharers = _SINGLE_SHARERS if single_targets else _WINDOW_SHARERS
    return {
        "shared_negatives": round_up(least, multiple),
        "sharing_tiles": max(1, sharers // tile) if flags["parallel"] == "replicas" else 1,
    }


def path_slots(flags: Flags, pooled: bool) -> float:
    """Room for the mean need and 1.6 standard deviations. One path's is about half its length.

    If `pooled`, the tiles of a replica's batch share their slots.
    """
    paths = flags["batch_size" if pooled and flags["parallel"] == "replicas" else "tile_size"]
    return round(1 + 0.8 / math.sqrt(paths), 2)


def pair_rate(rates: Rates, data: Dataset, flags: Flags, damped: bool = False) -> float:
    """For a center that predicts its contexts. If `damped`, AdaGrad gains less in a short run."""
    optimizer = optimizer_name(flags)
    power = 0.3 if damped and optimizer == "adagrad" else 1
    rate = rates.of(flags) * rates.shortness(data, flags) ** power
    if optimizer == "sgd":
        # Long vectors lose analogies at a high rate, and a token's contexts all move it at once.
        rate *= min(1, max(0.025 / rates.sgd, math.sqrt(100 / flags["dim"])))
        rate = min(rate, 1 / data.contexts_a_token)
    return rounded(rate)


def dense_rate(dense: Mapping[str, Any], data: Dataset, flags: Flags) -> float:
    """Adam's usual rate for a network. Scalars alone get one at which they move by about 0.5.

    A scalar such as a temperature touches every score. It can always lower the next step's loss
    by damping the tables' noise, and if it is let, it slows their learning down.
    """
    if any(each.ndim for each in dense.values()):
        return _NETWORK_RATE
    copies = flags["devices"] if flags["parallel"] == "replicas" else 1
    steps = flags["epochs"] * data.items_trained / (flags["batch_size"] * copies)
    return rounded(min(_NETWORK_RATE, 1 / steps))


def round_up(value: float, multiple: int) -> int:
    return multiple * math.ceil(value / multiple)


def rounded(rate: float) -> float:
    return float(f"{rate:.3g}")
