"""The recursive models of Socher et al. (2013), section 4.

Each gives every node a vector of size d, and one classifier labels them all. They differ in
`compose`, which makes a parent from its children: subclass and override it to try your own.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.layers import Dropout
from msa_lib.models.rntn.fast_path import fast_fold
from msa_lib.models.rntn.levels import TreeBatch, fold


@dataclass(frozen=True)
class RecursiveSettings:
    d: int = 30
    tanh: bool = True
    word_spread: float = 0.01  # word vectors start uniform within this of zero
    identity: float = 0.8  # W starts near this multiple of [I I]
    noise: float = 0.1  # W and V start with this share of CoreNLP's noise
    word_dropout: float = 0.0
    node_dropout: float = 0.0
    length_power: float = 0.0  # a node's loss is weighted by its length to this power


def _uniform(*shape: int, spread: float) -> Tensor:
    return torch.empty(shape).uniform_(-spread, spread)


class TreeModel(nn.Module):
    def __init__(self, n_words: int, settings: RecursiveSettings, classes: int = 5) -> None:
        super().__init__()
        self.settings, self.d = settings, settings.d
        self.words = nn.Embedding(n_words, self.d, sparse=True)
        nn.init.uniform_(self.words.weight, -settings.word_spread, settings.word_spread)
        self.word_dropout = Dropout(settings.word_dropout)
        self.node_dropout = Dropout(settings.node_dropout)
        self.classifier = nn.Linear(self.d, classes)

    def f(self, z: Tensor) -> Tensor:
        return torch.tanh(z) if self.settings.tanh else z

    def leaves(self, words: Tensor) -> Tensor:
        """(n,) -> (n, state)"""
        return self.word_dropout(self.words(words))

    def compose(self, b: Tensor, c: Tensor) -> Tensor:
        """(n, state), (n, state) -> (n, state). A state begins with the node's vector."""
        raise NotImplementedError

    def vectors(self, leaves: Tensor, batch: TreeBatch) -> Tensor:
        """(words, state) -> (nodes, d)"""
        parameters: list[Tensor] = [
            parameter
            for name, parameter in self.named_parameters()
            if parameter.requires_grad and not name.startswith(("word", "classifier"))
        ]
        return fold(self.compose, leaves, batch, parameters)[:, : self.d]

    def forward(self, batch: TreeBatch) -> Tensor:
        """(nodes, classes) logits, with nodes in the batch's order."""
        return self.classifier(self.node_dropout(self.vectors(self.leaves(batch.words), batch)))

    def loss(self, batch: TreeBatch) -> Tensor:
        """Cross-entropy, summed over a tree's nodes and averaged over trees."""
        # Classes go on the middle axis, where torch vectorises the softmax over nodes.
        losses = F.cross_entropy(self(batch).T[None], batch.labels[None], reduction="none")[0]
        if self.settings.length_power:
            losses = losses * batch.lengths**self.settings.length_power
        return losses.sum() / batch.trees


class VecAvg(TreeModel):
    """A phrase is the mean of its word vectors."""

    def compose(self, b: Tensor, c: Tensor) -> Tensor:
        return b + c

    def vectors(self, leaves: Tensor, batch: TreeBatch) -> Tensor:
        return super().vectors(leaves, batch) / batch.lengths[:, None]


class RNN(TreeModel):
    def __init__(self, n_words: int, settings: RecursiveSettings, classes: int = 5) -> None:
        super().__init__(n_words, settings, classes)
        d = self.d
        noise = _uniform(d, 2 * d, spread=settings.noise / (2 * d**0.5))
        self.W = nn.Parameter(settings.identity * torch.eye(d).repeat(1, 2) + noise)  # (d, 2d)
        self.bias = nn.Parameter(torch.zeros(d))

    def compose(self, b: Tensor, c: Tensor) -> Tensor:
        x = torch.cat([b, c], dim=1)  # (n, 2d)
        return self.f(x @ self.W.T + self.bias)  # (n, d)

    def vectors(self, leaves: Tensor, batch: TreeBatch) -> Tensor:
        # The fast path knows two equations. Any other takes the general one.
        has_tensor = _FAST_EQUATIONS.get((type(self).compose, type(self).f))
        if has_tensor is None:
            return super().vectors(leaves, batch)
        V = self.get_parameter("V") if has_tensor else None
        return fast_fold(leaves, batch, self.W, self.bias, V, self.settings.tanh)


class RNTN(RNN):
    def __init__(self, n_words: int, settings: RecursiveSettings, classes: int = 5) -> None:
        super().__init__(n_words, settings, classes)
        d = self.d
        self.V = nn.Parameter(_uniform(d, 2 * d, 2 * d, spread=settings.noise / (4 * d)))

    def compose(self, b: Tensor, c: Tensor) -> Tensor:
        x = torch.cat([b, c], dim=1)  # (n, 2d)
        xVx = torch.einsum("ni,kij,nj->nk", x, self.V, x)  # (n, d)
        return self.f(xVx + x @ self.W.T + self.bias)


class MVRNN(RNN):
    """A node's state is its vector, then its d x d matrix row by row."""

    def __init__(self, n_words: int, settings: RecursiveSettings, classes: int = 5) -> None:
        super().__init__(n_words, settings, classes)
        d = self.d
        # A word's matrix is I plus its row here, so a penalty pulls it towards I.
        self.word_matrices = nn.Embedding(n_words, d * d, sparse=True)
        nn.init.normal_(self.word_matrices.weight, std=0.01 * settings.noise)
        self.W_M = nn.Parameter(torch.eye(d).repeat(1, 2) / 2)  # (d, 2d)

    def leaves(self, words: Tensor) -> Tensor:
        matrices = self.word_matrices(words) + torch.eye(self.d, device=words.device).flatten()
        return torch.cat([super().leaves(words), matrices], dim=1)

    def compose(self, b: Tensor, c: Tensor) -> Tensor:
        d = self.d
        (b, B), (c, C) = b.split([d, d * d], dim=1), c.split([d, d * d], dim=1)
        B, C = B.view(-1, d, d), C.view(-1, d, d)
        Cb, Bc = (b[:, None] @ C.mT)[:, 0], (c[:, None] @ B.mT)[:, 0]  # (n, d) each
        p = self.f(torch.cat([Cb, Bc], dim=1) @ self.W.T + self.bias)  # (n, d)
        P = self.f(self.W_M.expand(len(p), -1, -1) @ torch.cat([B, C], dim=1))  # (n, d, d)
        return torch.cat([p, P.flatten(1)], dim=1)


_FAST_EQUATIONS: dict[object, bool] = {(RNN.compose, RNN.f): False, (RNTN.compose, RNTN.f): True}
