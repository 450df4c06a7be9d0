"""The two auxiliary tasks' noise, and the head that predicts masked words."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.encoder import Tokens
from msa_lib.models.streams import Stream

CHOSEN, MASKED, REPLACED = 0.15, 0.8, 0.1  # the last two are shares of the chosen tokens


def masked(text: Tokens, mask_id: int, vocabulary_size: int) -> tuple[Tensor, Tensor]:
    """The ids to read, and (tokens,) which must be predicted. Never the start or end token."""
    choice, fate = torch.rand(2, len(text.ids), device=text.ids.device)
    is_chosen = (choice < CHOSEN) & (text.positions > 0) & (text.remaining > 1)
    other = torch.where(fate < MASKED, mask_id, torch.randint_like(text.ids, vocabulary_size))
    return torch.where(is_chosen & (fate < MASKED + REPLACED), other, text.ids), is_chosen


def mismatched(X: Stream, true_share: float) -> tuple[Stream, Tensor]:
    """Some rows get another row's features, and (rows,) which keep their own.

    A row keeps its length, or counting steps would solve the task.
    """
    rows, device = len(X.x), X.x.device
    is_true = (torch.rand(rows, device=device) < true_share) | (rows == 1)
    shift = torch.randint(1, max(rows, 2), (rows,), device=device)
    donor = (torch.arange(rows, device=device) + shift * ~is_true) % rows
    return Stream(X.x[donor], X.mask[donor]).stretched(X.mask), is_true


class WordHead(nn.Module):
    """BERT's own: a dense layer, then the likeness to each word's input vector."""

    def __init__(self, width: int, table: Tensor) -> None:
        super().__init__()
        words, size = table.shape
        self.dense, self.norm = nn.Linear(width, size), nn.LayerNorm(size)
        self.bias = nn.Parameter(torch.zeros(words))

    @torch.no_grad()
    def start_from(self, pretrained: Any) -> None:
        """Take the head of a transformers model for masked words, whatever it calls the parts."""
        decoder, body = pretrained.get_output_embeddings(), set(pretrained.base_model.modules())
        for part in pretrained.modules():
            for own in (self.dense, self.norm):
                if isinstance(part, type(own)) and part not in body and part is not decoder:
                    own.load_state_dict({"bias": torch.zeros_like(own.bias)} | part.state_dict())
        if decoder.bias is not None:
            self.bias.copy_(decoder.bias)

    def forward(self, h: Tensor, table: Tensor) -> Tensor:
        """The table is only read: a gradient would touch every word's row at every step."""
        return F.linear(self.norm(F.gelu(self.dense(h))), table.detach(), self.bias)
