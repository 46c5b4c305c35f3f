"""The best dependency tree, projective or not, by the Chu-Liu-Edmonds algorithm in O(n²)."""

import numpy as np


def best_tree(scores: np.ndarray) -> np.ndarray:
    """Each word's head, counted from 1, in the best tree that has one word on the root, 0.

    `scores[d, h]` is that of word h as the head of word d, and `scores[d, d]` that of the root.
    """
    size, own = len(scores), np.arange(len(scores))
    heads = scores.argmax(1)
    reached = heads
    for _ in range(size.bit_length()):
        reached = reached[reached]
    if (reached == reached[0]).all() and heads[reached[0]] == reached[0]:
        return np.where(heads == own, 0, heads + 1)
    graph = np.full((size + 1, size + 1), -np.inf)
    graph[1:, 1:] = scores
    # At this price no tree takes a second arc from the root.
    graph[1:, 0] = scores.diagonal() - size * np.ptp(graph[1:, 1:]) - 1
    return _arborescence(graph)[1:]


def _arborescence(graph: np.ndarray) -> np.ndarray:
    """Follows best arcs until they close a cycle, and makes that one node, until one is left.

    A node's row has the best score of an arc from each word into any of its members. Arcs from the
    root are taken last, so the path never has to start again.
    """
    size = len(graph)
    np.fill_diagonal(graph, -np.inf)
    rows = {word: (graph[word], np.full(size, word)) for word in range(1, size)}
    node_of, inside, arcs = np.arange(size), dict[int, int](), {}
    path, nodes = [1], size
    while True:
        row, members = rows[node := path[-1]]
        head = int(row.argmax())
        arcs[node] = int(members[head]), head
        if not head:
            break
        rows[node] = row - row[head], members
        if node_of[head] not in path:
            path.append(int(node_of[head]))
            continue
        start = path.index(node_of[head])
        cycle, path[start:] = path[start:], [nodes]
        stacked, owners = map(np.array, zip(*map(rows.pop, cycle), strict=True))
        best = stacked.argmax(0), np.arange(size)
        node_of[np.isin(node_of, cycle)] = nodes
        rows[nodes] = np.where(node_of == nodes, -np.inf, stacked[best]), owners[best]
        inside |= dict.fromkeys(cycle, nodes)
        nodes += 1
    # From the outside in, an arc into a word takes the place of those of the nodes around it.
    heads, settled = np.zeros(size, int), set()
    for node in range(nodes - 1, 0, -1):
        if node not in settled:
            word, heads[arcs[node][0]] = arcs[node]
            while word != node:
                settled.add(word)
                word = inside[word]
    return heads
