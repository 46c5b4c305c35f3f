"""Which input rows make a hidden vector, and which words it predicts."""

import jax.numpy as jnp
from jax import Array

from jaxvec.data.tiles import Tiles
from jaxvec.models.contracts import Examples


def skipgram(tiles: Tiles, key: Array) -> Examples:
    """Each center predicts its contexts."""
    return Examples(tiles.centers, None, tiles.span, tiles.weights)


def cbow(tiles: Tiles, key: Array) -> Examples:
    """The mean of its contexts predicts each center.

    The window lies inside the non-linearity, so its expectation will not do. Each center draws
    its radius instead.
    """
    bags = tiles.draw_pairs(key).astype(jnp.float32)
    return Examples(tiles.span, bags, tiles.centers, bags.max(-1))


def dbow(tiles: Tiles, key: Array) -> Examples:
    """PV-DBOW: a document predicts its words. A tile holds those of only one."""
    present = (tiles.lines[:, None] >= 0).astype(jnp.float32)
    return Examples(None, None, tiles.centers, present, jnp.maximum(tiles.lines[:, :1], 0))


def dm(tiles: Tiles, key: Array) -> Examples:
    """PV-DM: the mean of its document and its contexts predicts each center."""
    present = (tiles.lines >= 0).astype(jnp.float32)
    return cbow(tiles, key)._replace(weights=present, documents=jnp.maximum(tiles.lines, 0))


def pairs(tiles: Tiles, key: Array) -> Examples:
    """Skip-gram on given pairs: each center predicts the context that stands in for its line."""
    present = (tiles.lines >= 0).astype(jnp.float32)
    return Examples(tiles.centers, None, jnp.maximum(tiles.lines, 0), present)


ENCODERS = {"pairs": pairs, "skipgram": skipgram, "cbow": cbow, "dbow": dbow, "dm": dm}
