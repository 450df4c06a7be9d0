"""Context-aware affective graph attention: from each word to a mix of its concepts, c(t)."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.data.indexing import ranges
from msa_lib.models.encoder import Tokens
from msa_lib.models.ket.base import word_table
from msa_lib.models.ket.graph import Graph


class Edges(NamedTuple):
    """g(t) for each word of a batch, end to end."""

    word: Tensor  # (edges,) an index into the batch's words
    concept: Tensor  # (edges,) an id in the vocabulary
    confidence: Tensor  # (edges,)
    starts: Tensor  # (words,) each word's first edge


def context_vector(t: Tensor, words: Tokens, turns: Tokens) -> Tensor:
    """(words, d) -> (rows, d): CR, the mean over a row's turns of SR."""
    left, position = words.remaining, words.positions
    index = torch.arange(len(t), device=t.device)
    window, total = t, torch.zeros_like(t)
    for n in (1, 2, 3):
        if n > 1:  # the maximum over n words, or as many as are left
            last = F.embedding(index + (left - 1).clamp(max=n - 1), t)
            window = window + F.relu(last - window)  # a faster `maximum`
        count = (position + left - n + 1).clamp(min=1)  # windows in the turn
        total = total + window * ((position < count) / (3 * count))[:, None]
    rows = turns.text_of[words.text_of]
    summed = t.new_zeros(len(turns.mask), t.shape[1]).index_add(0, rows, total)
    return summed / turns.mask.sum(dim=1, keepdim=True)


class GraphAttention(nn.Module):
    """`mix` is lambda; None learns one for each concept."""

    offsets: Tensor
    concepts: Tensor
    confidence: Tensor
    affect: Tensor

    def __init__(self, vectors: Tensor, graph: Graph, mix: float | None = None) -> None:
        super().__init__()
        self.table, self.mix = word_table(vectors), mix
        for name, array in graph._asdict().items():
            self.register_buffer(name, torch.as_tensor(array).clone())
        self.on_host = np.asarray(graph.offsets), np.asarray(graph.concepts)
        if mix is None:
            self.mix_logits = nn.Parameter(torch.zeros(len(vectors)))

    def retrieve(self, ids: np.ndarray) -> tuple[Edges, Tensor, Tensor]:
        """The edges, their distinct concepts, and each edge's index among those.

        It is done on the host, which would otherwise wait for a GPU to learn their numbers.
        """
        offsets, concepts = self.on_host
        counts = offsets[ids + 1] - offsets[ids]
        edges = ranges(offsets[ids], counts)
        is_used = np.bincount(concepts[edges], minlength=len(offsets)) > 0
        columns = np.repeat(np.arange(len(ids)), counts), edges, counts.cumsum() - counts
        distinct = np.flatnonzero(is_used), (is_used.cumsum() - 1)[concepts[edges]]
        word, edge, starts, used, k = (
            torch.from_numpy(x).to(self.offsets.device, non_blocking=True)
            for x in (*columns, *distinct)
        )
        return Edges(word, self.concepts[edge], self.confidence[edge], starts), used, k

    def scores(
        self, edges: Edges, c: Tensor, k: Tensor, t: Tensor, words: Tokens, turns: Tokens
    ) -> Tensor:
        """(edges,) w. Edge e's concept has the vector c[k[e]]."""
        CR = context_vector(t, words, turns)  # (rows, d)
        cosines = F.normalize(CR) @ F.normalize(c).T  # (rows, concepts)
        row = turns.text_of[words.text_of[edges.word]]
        rel = edges.confidence * cosines[row, k].abs()
        aff = self.affect[edges.concept]
        mix: float | Tensor | None = self.mix
        if mix is None:
            mix = self.mix_logits[edges.concept].sigmoid()
        return mix * rel + (1 - mix) * aff

    def combine(self, w: Tensor, edges: Edges, c: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        """c(t), and the weights: a softmax over each word's own edges."""
        nothing = w.new_zeros(len(edges.starts))
        peak = nothing.scatter_reduce(0, edges.word, w.detach(), "amax", include_self=False)
        exp = (w - peak[edges.word]).exp()
        alpha = exp / nothing.index_add(0, edges.word, exp)[edges.word]
        return F.embedding_bag(k, c, edges.starts, mode="sum", per_sample_weights=alpha), alpha

    def forward(
        self, t: Tensor, words: Tokens, turns: Tokens, ids: np.ndarray
    ) -> tuple[Tensor, Edges, Tensor]:
        """(words, d) c(t), which is zero for a word with no concepts; the edges; their weights."""
        edges, distinct, k = self.retrieve(ids)
        c = self.table(distinct)
        mixed, alpha = self.combine(self.scores(edges, c, k, t, words, turns).float(), edges, c, k)
        return mixed, edges, alpha


class StandardAttention(GraphAttention):
    """KET_StdAttn: a concept's score is its likeness to the word."""

    def __init__(self, vectors: Tensor, graph: Graph, mix: float | None = None) -> None:
        super().__init__(vectors, graph, mix=1.0)

    def scores(
        self, edges: Edges, c: Tensor, k: Tensor, t: Tensor, words: Tokens, turns: Tokens
    ) -> Tensor:
        return (t[edges.word] * c[k]).sum(dim=1) * t.shape[1] ** -0.5


class WholeVocabularyAttention(GraphAttention):
    """The authors' softmax: every other word of the vocabulary takes part, with a score of 0."""

    def __init__(self, vectors: Tensor, graph: Graph, mix: float | None = None) -> None:
        super().__init__(vectors, graph, mix)
        self.table.sparse = False

    def combine(self, w: Tensor, edges: Edges, c: Tensor, k: Tensor) -> tuple[Tensor, Tensor]:
        # Each word has the weight e^0, and a neighbour e^w - 1 more. No V x V table is needed.
        extra, table = w.expm1(), self.table.weight
        total = w.new_full((len(edges.starts),), len(table)).index_add(0, edges.word, extra)
        more = F.embedding_bag(k, c, edges.starts, mode="sum", per_sample_weights=extra)
        return (table.sum(dim=0) + more) / total[:, None], (extra + 1) / total[edges.word]


ATTENTIONS = {
    "affective": GraphAttention,
    "standard": StandardAttention,
    "whole-vocabulary": WholeVocabularyAttention,
}
