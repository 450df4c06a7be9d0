"""Running many trees at once.

A node needs only its children, so all nodes of one height, in all trees of a batch, can be composed
in one step. Nodes are numbered by height: the words first, then each level in turn.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from msa_lib.data.forest import Forest
from msa_lib.data.vocabulary import Vocabulary

Compose = Callable[[Tensor, Tensor], Tensor]


class TreeBatch(NamedTuple):
    words: Tensor  # (words,) vocabulary ids
    children: Tensor  # (2 * parents,) left and right child of each parent in turn
    level_sizes: list[int]  # parents at height 1, 2, ...
    labels: Tensor  # (nodes,)
    lengths: Tensor  # (nodes,) words under each node
    position: Tensor  # (nodes,) where each node of the forest went
    trees: int

    def levels(self, nodes: Tensor) -> list[tuple[Tensor, Tensor]]:
        """For each height: its children's numbers, and its rows of `nodes`, as a view."""
        children = self.children.split_with_sizes([2 * size for size in self.level_sizes])
        rows = nodes[len(self.words) :].split_with_sizes(self.level_sizes)
        return list(zip(children, rows, strict=True))


class TreeBatcher:
    """A forest, ready to be cut into batches."""

    lengths = None  # trees are not padded, so batching by length would gain nothing

    def __init__(self, forest: Forest, vocabulary: Vocabulary) -> None:
        self.forest = forest
        self.word_ids = vocabulary.encode(forest.words)

    def __len__(self) -> int:
        return len(self.forest)

    def batch(self, trees: np.ndarray) -> TreeBatch:
        forest = self.forest
        nodes = forest.subtree_nodes(forest.roots[trees])
        heights = forest.heights[nodes]
        order = np.argsort(heights, kind="stable")
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        n_words, *level_sizes = np.bincount(heights).tolist()
        nodes = nodes[order]
        leaves, parents = nodes[:n_words], nodes[n_words:]
        # A child is as far before its parent in the batch as it is in the forest.
        children = forest.children[parents] + (order[n_words:] - parents)[:, None]
        return TreeBatch(
            words=torch.from_numpy(self.word_ids[forest.starts[leaves]]),
            children=torch.from_numpy(position[children.ravel()]),
            level_sizes=level_sizes,
            labels=torch.from_numpy(forest.labels[nodes]),
            lengths=torch.from_numpy(forest.lengths[nodes]),
            position=torch.from_numpy(position),
            trees=len(trees),
        )


def node_buffer(leaves: Tensor, batch: TreeBatch) -> Tensor:
    """(nodes, width) with the leaves filled in. Levels are written in place, never joined."""
    nodes = leaves.new_empty(len(batch.labels), leaves.shape[1])
    nodes[: len(leaves)] = leaves
    return nodes


def fold(compose: Compose, leaves: Tensor, batch: TreeBatch, parameters: list[Tensor]) -> Tensor:
    """(words, width) -> (nodes, width): apply any `compose(left, right)` up every tree."""
    if torch.is_grad_enabled():
        return _Fold.apply(compose, batch, leaves, *parameters)
    nodes = node_buffer(leaves, batch)
    for children, parents in batch.levels(nodes):
        parents.copy_(compose(nodes[children[::2]], nodes[children[1::2]]))
    return nodes


class _Fold(torch.autograd.Function):
    """Autograd level by level. One graph for the batch would copy all nodes at every level."""

    @staticmethod
    def forward(
        ctx: Any, compose: Compose, batch: TreeBatch, leaves: Tensor, *parameters: Tensor
    ) -> Tensor:
        ctx.batch, ctx.parameters, ctx.steps = batch, parameters, []

        def recording(left: Tensor, right: Tensor) -> Tensor:
            with torch.enable_grad():
                parents = compose(left.requires_grad_(), right.requires_grad_())
            ctx.steps.append((left, right, parents))
            return parents

        return fold(recording, leaves, batch, [])

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        errors = errors.clone(memory_format=torch.contiguous_format)
        totals = [torch.zeros_like(parameter) for parameter in ctx.parameters]
        for children, error in reversed(ctx.batch.levels(errors)):
            left, right, parents = ctx.steps.pop()
            to_left, to_right, *gradients = torch.autograd.grad(
                parents, [left, right, *ctx.parameters], error.clone(), materialize_grads=True
            )
            errors.index_add_(0, children[::2], to_left).index_add_(0, children[1::2], to_right)
            for total, gradient in zip(totals, gradients, strict=True):
                total += gradient
        return None, None, errors[: len(ctx.batch.words)], *totals
