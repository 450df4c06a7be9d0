"""The Knowledge-Enriched Transformer: a response is labelled from itself and M turns before it."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.errors import SettingError
from msa_lib.models.ket.base import TurnBatch, TurnModel, word_table
from msa_lib.models.ket.concepts import ATTENTIONS, Edges
from msa_lib.models.ket.graph import Graph
from msa_lib.models.layers import Dropout, Linear

MAX_CONTEXT = 20  # attention's memory grows with the square of it


@dataclass(frozen=True)
class KETSettings:
    d: int = 100
    heads: int = 4
    context: int = 6  # M
    hierarchical: bool = True
    attention: str | None = "affective"  # a key of ATTENTIONS; None for no knowledge
    mix: float | None = None  # lambda; None learns it
    graph_share: float = 1.0
    shuffled: bool = False
    dropout: float = 0.2
    balance: float = 0.0  # a class is weighted by its training share to the power of minus this
    vectors: str = "glove"  # or "random"

    def __post_init__(self) -> None:
        if type(self.context) is not int or not 0 <= self.context <= MAX_CONTEXT:
            raise SettingError(f"context must be from 0 to {MAX_CONTEXT}, not {self.context!r}.")


class Reading(NamedTuple):
    logits: Tensor  # (rows, classes)
    edges: Edges | None
    concept_weights: Tensor | None  # (edges,)
    queries: Tensor  # (rows, m, d) the response, as it attends to the context
    context: Tensor | None  # (rows, n, d) C


def sinusoids(positions: Tensor, d: int) -> Tensor:
    """(words,) -> (words, d)"""
    rates = 10_000 ** (-torch.arange(0, d, 2, device=positions.device) / d)
    angles = positions[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)[:, :d]


class Attention(nn.Module):
    """softmax(Q K^T / sqrt(d / h)) V, with layer norm before it."""

    def __init__(self, d: int, heads: int) -> None:
        super().__init__()
        self.heads, self.norm = heads, nn.LayerNorm(d)
        self.query = Linear(d, d)
        self.key, self.value = Linear(d, d, bias=False), Linear(d, d, bias=False)
        self.merge = Linear(d, d, bias=False)  # so attending to nothing adds nothing

    def project(self, x: Tensor, memory: Tensor | None = None) -> list[Tensor]:
        """Q, K and V, each (rows, heads, words, d / h)."""
        x = self.norm(x)
        memory = x if memory is None else memory
        projected = self.query(x), self.key(memory), self.value(memory)
        return [y.unflatten(2, (self.heads, -1)).transpose(1, 2) for y in projected]

    def forward(self, x: Tensor, allowed: Tensor, memory: Tensor | None = None) -> Tensor:
        """(rows, n, d), (rows, n or 1, m), (rows, m, d) -> (rows, n, d)"""
        Q, K, V = self.project(x, memory)
        mixed = F.scaled_dot_product_attention(Q, K, V, allowed[:, None])
        return self.merge(mixed.transpose(1, 2).flatten(2))

    def weights(self, x: Tensor, memory: Tensor) -> Tensor:
        """(rows, heads, n, m) over a memory with no padding, for a figure."""
        Q, K, _ = self.project(x, memory)
        return (Q @ K.mT * Q.shape[3] ** -0.5).softmax(dim=3)


class Block(nn.Module):
    """Self-attention, then attention to a memory if it has one, then a feed-forward layer."""

    def __init__(self, settings: KETSettings, has_memory: bool = False) -> None:
        super().__init__()
        d, self.dropout = settings.d, Dropout(settings.dropout)
        self.own = Attention(d, settings.heads)
        self.cross = Attention(d, settings.heads) if has_memory else None
        self.feed = nn.Sequential(nn.LayerNorm(d), Linear(d, d), nn.ReLU(), Linear(d, d))

    def forward(
        self, x: Tensor, allowed: Tensor, memory: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The new states, and those with which the memory was searched."""
        x = queries = x + self.dropout(self.own(x, allowed))
        if self.cross and memory:
            states, is_word = memory
            x = x + self.dropout(self.cross(queries, is_word[:, None], states))
        return x + self.dropout(self.feed(x)), queries


class KET(TurnModel):
    def __init__(self, vectors: Tensor, graph: Graph, classes: int, settings: KETSettings) -> None:
        super().__init__()
        d, self.settings = settings.d, settings
        self.words, self.dropout = word_table(vectors), Dropout(settings.dropout)
        self.knowledge = None
        if settings.attention:
            self.knowledge = ATTENTIONS[settings.attention](vectors, graph, settings.mix)
        # Its input has a new shape at each step, and oneDNN would keep a kernel for each.
        self.W = nn.Linear(2 * d if self.knowledge else d, d)
        if settings.context:
            self.turns_back = nn.Parameter(0.1 * torch.randn(settings.context, d))
            self.within_turns = Block(settings) if settings.hierarchical else None
            self.across_turns, self.context_norm = Block(settings), nn.LayerNorm(d)
        self.response, self.norm = Block(settings, settings.context > 0), nn.LayerNorm(d)
        self.classifier = Linear(d, classes)

    def read(self, batch: TurnBatch) -> Reading:
        words, edges, alpha = batch.words, None, None
        places = sinusoids(words.positions, self.settings.d)
        t = self.words(words.ids) + places  # (words, d)
        if self.knowledge:
            c, edges, alpha = self.knowledge(t, words, batch.turns, batch.word_ids)
            t = torch.cat([t, c], dim=1)
        t = self.W(self.dropout(t))
        memory = self.read_context(t, batch) if batch.context.shape[1] else None
        last_turn = batch.targets, slice(batch.longest_response)
        is_word = words.mask[last_turn]  # (rows, m)
        response = F.embedding(words.padded[last_turn], t)  # (rows, m, d)
        R, queries = self.response(response, is_word[:, None], memory)
        R = self.norm(R).masked_fill(~is_word[..., None], -torch.inf)
        logits = self.classifier(self.dropout(R.amax(dim=1)))
        return Reading(logits, edges, alpha, queries, memory[0] if memory else None)

    def read_context(self, t: Tensor, batch: TurnBatch) -> tuple[Tensor, Tensor]:
        """(rows, n, d) C, and (rows, n) where it is not padding."""
        is_word, index = batch.context >= 0, batch.context.clamp(min=0)
        turn = batch.words.text_of[index]
        back = (batch.targets[:, None] - turn) * is_word  # from 1 to M
        how_far = F.embedding((back - 1).clamp(min=0), self.turns_back)
        C = F.embedding(index, t) + how_far
        if self.within_turns:
            C, _ = self.within_turns(C, back[:, :, None] == back[:, None])
        C, _ = self.across_turns(C, is_word[:, None])
        return self.context_norm(C), is_word

    def forward(self, batch: TurnBatch) -> Tensor:
        return self.read(batch).logits
