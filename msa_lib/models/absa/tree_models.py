"""ASGCN, PWCN and RGAT, and the same reader with no tree.

Each starts from word states h: a BiLSTM's over GloVe, or a pretrained encoder's. A sentence has n
words, of which m are the aspect.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.data.english import VECTOR_SIZE
from msa_lib.models.absa.graphs import RELATIONS
from msa_lib.models.encoder import Encoder, Tokens
from msa_lib.models.layers import Dropout, max_pool
from msa_lib.models.recurrent import BothWays


@dataclass(frozen=True)
class TreeSettings:
    trees: str = "parser"
    encoder: str | None = None  # None reads fixed word vectors with a BiLSTM
    vectors: str = "glove"  # or "random"
    hidden: int = 300  # per direction
    dropout: float = 0.5  # on the word vectors, or on the encoder's states
    heads: int = 7  # RGAT's


class WordBatch(NamedTuple):
    """A row for each aspect, padded to the longest sentence."""

    is_word: Tensor  # (rows, n)
    is_aspect: Tensor  # (rows, n)
    word_distance: Tensor  # (rows, n) to the aspect, along the sentence
    tree_distance: Tensor  # (rows, n) to the aspect, along the tree
    relations: Tensor  # (rows, n) to the aspect, as an index into RELATIONS
    adjacency: Tensor  # (rows, n, n) undirected, with self-loops
    labels: Tensor  # (rows,)
    places: Tensor  # (rows,) in the data
    vectors: Tensor | None = None  # (rows, n, 300), for the BiLSTM
    tokens: Tokens | None = None  # for an encoder, with:
    word_tokens: Tensor | None = None  # (k, 2) a token, and a word that it is part of, flattened


def proximity(distance: Tensor, batch: WordBatch) -> Tensor:
    """(rows, n, 1): 1 - distance / (n - m), and 0 inside the aspect."""
    context = batch.is_word & ~batch.is_aspect
    weights = 1 - distance / context.sum(dim=1, keepdim=True).clamp(min=1)
    return (weights * context).unsqueeze(2)


def attend(scores: Tensor, h: Tensor, batch: WordBatch) -> Tensor:
    """(rows, n, heads), (rows, n, width) -> (rows, width): softmax over words, mean over heads."""
    weights = scores.masked_fill(~batch.is_word[..., None], -torch.inf).softmax(dim=1)
    return (weights.mean(dim=2, keepdim=True) * h).sum(dim=1)


class WordModel(nn.Module):
    def __init__(self, encoder: Encoder | None, settings: TreeSettings) -> None:
        super().__init__()
        self.settings, self.encoder, self.dropout = settings, encoder, Dropout(settings.dropout)
        self.width = encoder.width if encoder else 2 * settings.hidden
        if encoder is None:
            self.lstm = BothWays(nn.LSTM, VECTOR_SIZE, settings.hidden)

    def read(self, batch: WordBatch) -> Tensor:
        """(rows, n, width) word states, zero on padding."""
        if self.encoder is None:
            return self.lstm(self.dropout(batch.vectors), batch.is_word)
        assert batch.word_tokens is not None
        tokens, words = batch.word_tokens.T
        states = self.dropout(self.encoder(batch.tokens, at=tokens))
        return max_pool(states, words, batch.is_word.numel()).view(*batch.is_word.shape, -1)

    def classify(self, h: Tensor, batch: WordBatch) -> Tensor:
        """(rows, n, width) -> (rows, classes)"""
        raise NotImplementedError

    def forward(self, batch: WordBatch) -> Tensor:
        return self.classify(self.read(batch), batch)

    def loss(self, batch: WordBatch) -> Tensor:
        return F.cross_entropy(self(batch).float(), batch.labels)


class BiLSTM(WordModel):
    """No tree: the maximum of the aspect's own states."""

    def __init__(self, encoder: Encoder | None, settings: TreeSettings, classes: int = 3) -> None:
        super().__init__(encoder, settings)
        self.classifier = nn.Linear(self.width, classes)

    def classify(self, h: Tensor, batch: WordBatch) -> Tensor:
        return self.classifier(h.masked_fill(~batch.is_aspect[..., None], -torch.inf).amax(dim=1))


class ASGCN(WordModel):
    """Zhang, Li and Song (2019): graph convolution over the tree's shape."""

    def __init__(self, encoder: Encoder | None, settings: TreeSettings, classes: int = 3) -> None:
        super().__init__(encoder, settings)
        self.layers = nn.ModuleList(nn.Linear(self.width, self.width) for _ in range(2))
        self.classifier = nn.Linear(self.width, classes)

    def classify(self, h: Tensor, batch: WordBatch) -> Tensor:
        q, A = proximity(batch.word_distance, batch), batch.adjacency
        g = h  # (rows, n, width)
        for layer in self.layers:
            g = F.relu(layer(A @ (q * g) / (A.sum(dim=2, keepdim=True) + 1)))
        aspect = (g * batch.is_aspect[..., None]).sum(dim=1, keepdim=True)  # (rows, 1, width)
        return self.classifier(attend(h @ aspect.mT, h, batch))


class PWCN(WordModel):
    """Zhang, Li and Song (2019): convolution over states weighted by distance in the tree."""

    def __init__(self, encoder: Encoder | None, settings: TreeSettings, classes: int = 3) -> None:
        super().__init__(encoder, settings)
        self.convolution = nn.Conv1d(self.width, self.width, kernel_size=3, padding=1)
        self.classifier = nn.Linear(self.width, classes)

    def classify(self, h: Tensor, batch: WordBatch) -> Tensor:
        p = proximity(batch.tree_distance, batch)
        features = F.relu(self.convolution((p * h).mT))  # (rows, width, n)
        return self.classifier((features * batch.is_word[:, None]).amax(dim=2))


class RGAT(WordModel):
    """Wang et al. (2020): attention by each word's relation to the aspect, and by its content."""

    def __init__(self, encoder: Encoder | None, settings: TreeSettings, classes: int = 3) -> None:
        super().__init__(encoder, settings)
        heads, size = settings.heads, 64
        self.relations = nn.Embedding(len(RELATIONS), 300)
        self.W1 = nn.Linear(300, heads * size)
        # No bias after W2: the softmax would cancel it, and it could never be trained.
        self.W2 = nn.Parameter(torch.empty(heads, size).uniform_(-(size**-0.5), size**-0.5))
        self.mlp = nn.Sequential(nn.Linear(2 * self.width, 300), nn.ReLU(), nn.Linear(300, classes))

    def classify(self, h: Tensor, batch: WordBatch) -> Tensor:
        hidden = F.relu(self.W1(self.relations.weight)).unflatten(1, self.W2.shape)
        scores = (hidden * self.W2).sum(dim=2)  # (relations, heads)
        u = attend(scores[batch.relations], h, batch)  # (rows, width)
        aspect = batch.is_aspect[..., None]
        a = (h * aspect).sum(dim=1, keepdim=True) / aspect.sum(dim=1, keepdim=True)
        v = attend(h @ a.mT, h, batch)  # content heads have no weights, so one stands for all
        return self.mlp(torch.cat([u, v], dim=1))
