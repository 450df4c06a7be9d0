"""RoBERTa + MLP: the paper's baseline, which uses no tree."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.encoder import Encoder, Tokens
from msa_lib.models.layers import Dropout, max_pool


@dataclass(frozen=True)
class MLPSettings:
    encoder: str = "roberta-base"
    state_dropout: float = 0.5
    hidden_dropout: float = 0.3


class SpanBatch(NamedTuple):
    """Each sentence once, however many aspects it has."""

    tokens: Tokens
    aspect_tokens: Tensor  # (aspect tokens,) indices into the batch's tokens
    aspect_of: Tensor  # (aspect tokens,) the aspect that each is part of
    labels: Tensor  # (aspects,)
    places: Tensor  # (aspects,) in the data


class EncoderMLP(nn.Module):
    def __init__(self, encoder: Encoder, settings: MLPSettings, classes: int = 3) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.dropout = Dropout(settings.state_dropout)
        self.head = nn.Sequential(
            nn.Linear(encoder.width, encoder.width),
            nn.ReLU(),
            Dropout(settings.hidden_dropout),
            nn.Linear(encoder.width, classes),
        )

    def forward(self, batch: SpanBatch) -> torch.Tensor:
        h = self.encoder(batch.tokens, at=batch.aspect_tokens)  # (aspect tokens, width)
        a = max_pool(self.dropout(h), batch.aspect_of, len(batch.labels))  # (aspects, width)
        return self.head(a)  # (aspects, classes)

    def loss(self, batch: SpanBatch) -> Tensor:
        return F.cross_entropy(self(batch).float(), batch.labels)
