"""Kim's (2014) convolutional reader of a short text."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.encoder import Tokens
from msa_lib.models.layers import max_pool


class TextCNN(nn.Module):
    """A window starts at every word, and reads zeros past the end of its own text."""

    def __init__(self, inputs: int, filters: int, sizes: Sequence[int] = (3, 4, 5)) -> None:
        super().__init__()
        self.longest, self.width = max(sizes), filters * len(sizes)
        self.filters = nn.ModuleList(nn.Linear(size * inputs, filters) for size in sizes)

    def maps(self, x: Tensor, tokens: Tokens) -> Tensor:
        """(tokens, inputs) -> (tokens, width)"""
        steps = torch.arange(self.longest, device=x.device)
        index = torch.arange(len(x), device=x.device)[:, None] + steps  # (tokens, longest)
        index = index.masked_fill(steps >= tokens.remaining[:, None], len(x))
        with_zeros = F.pad(x, (0, 0, 0, 1))
        windows = F.embedding(index, with_zeros).flatten(1)  # (tokens, longest * inputs)
        return torch.cat([layer(windows[:, : layer.in_features]) for layer in self.filters], dim=1)

    def forward(self, x: Tensor, tokens: Tokens) -> Tensor:
        """(tokens, inputs) -> (texts, width)"""
        return F.relu(max_pool(self.maps(x, tokens), tokens.text_of, len(tokens.mask)))
