"""Which input rows make a hidden vector, and which words it predicts."""

import jax.numpy as jnp
from jax import Array

from jaxvec.models.contracts import Examples
from jaxvec.pipeline.tiles import Tiles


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


ENCODERS = {"skipgram": skipgram, "cbow": cbow}
