"""Candidates as prefix trees, so that the beginning that several share is computed once."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from ..stepper import Tokens, pad

# Attention within a tree is quadratic, so a tree this large takes no more sequences.
_FULL_TREE = 96


class Forest(NamedTuple):
    inputs: list[Tokens]
    """Each tree's encoder input."""
    tokens: Tensor
    """[trees, nodes], like `real` and `depths`."""
    real: Tensor
    depths: Tensor
    ancestors: Tensor
    """[trees, nodes, nodes]: whether the second node is the first, or lies above it."""
    trees: Tensor
    """[sequences]: which tree holds each."""
    paths: Tensor
    """[sequences, longest]: the node of each token, padded with the root."""


def plant(inputs: Sequence[Tokens], sequences: Sequence[Tokens], device: torch.device) -> Forest:
    """Build the trees for each input. All sequences must start with the same token."""
    nodes: list[dict[tuple[int, int, int], int]] = []  # Per tree, (parent, token, depth) to node.
    tree_inputs: list[Tokens] = []
    open_trees: dict[Tokens, int] = {}
    trees, paths = [], []
    for source, sequence in zip(inputs, sequences, strict=True):
        if source not in open_trees or len(nodes[open_trees[source]]) >= _FULL_TREE:
            open_trees[source] = len(nodes)
            nodes.append({})
            tree_inputs.append(source)
        tree, node, path = nodes[open_trees[source]], -1, []
        for depth, token in enumerate(sequence):
            node = tree.setdefault((node, token, depth), len(tree))
            path.append(node)
        trees.append(open_trees[source])
        paths.append(tuple(path))

    tokens, real = pad([tuple(token for _, token, _ in tree) for tree in nodes], 0, device)
    depths, _ = pad([tuple(depth for _, _, depth in tree) for tree in nodes], 0, device)
    tree_of, (path_nodes, on_path) = torch.tensor(trees, device=device), pad(paths, 0, device)
    ancestors = torch.eye(real.shape[1], dtype=torch.bool, device=device).repeat(len(nodes), 1, 1)
    lower, upper = torch.tril_indices(path_nodes.shape[1], path_nodes.shape[1], device=device)
    # Past a path's end, both nodes become the root, which is its own ancestor anyway.
    above = path_nodes[:, upper] * on_path[:, lower]
    ancestors[tree_of[:, None], path_nodes[:, lower], above] = True
    return Forest(tree_inputs, tokens, real, depths, ancestors, tree_of, path_nodes)
