"""The Huffman tree of a vocabulary, as each word's path from the root."""

from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """The V - 1 inner nodes are numbered by falling count, so they rise along every path."""

    nodes: np.ndarray  # [V, depth] int32, from the leaf up to the root, then -1
    turns: np.ndarray  # [V, depth] int8: 1 left, -1 right, 0 past the root


def tree(counts: np.ndarray) -> Tree:
    """`counts` must be falling, as a vocabulary's are."""
    size = len(counts)
    inner = size - 1
    # Entries are the inner nodes and then the leaves. Both queues are read from their light end.
    weight = [0] * inner + counts.tolist()
    parent, turn = np.full(inner + size, -1, np.int32), np.zeros(inner + size, np.int8)
    leaf, node = inner + size - 1, inner - 1
    for new in reversed(range(inner)):
        for direction in 1, -1:
            if leaf >= inner and (node == new or weight[leaf] <= weight[node]):
                child, leaf = leaf, leaf - 1
            else:
                child, node = node, node - 1
            weight[new] += weight[child]
            parent[child], turn[child] = new, direction

    nodes, turns = [parent[inner:]], [turn[inner:]]
    while nodes[-1].max() > 0:
        below = np.maximum(nodes[-1], 0)  # The root, 0, has no parent and no turn.
        nodes.append(parent[below])
        turns.append(turn[below])
    return Tree(np.stack(nodes, 1), np.stack(turns, 1))
