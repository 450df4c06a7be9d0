"""A pretrained encoder, fine-tuned on the context and the response as one text."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor, nn

from msa_lib.models.encoder import Encoder, Tokens
from msa_lib.models.ket.base import TurnModel
from msa_lib.models.layers import Dropout


@dataclass(frozen=True)
class EncoderSettings:
    encoder: str = "bert-base-uncased"
    context: int = 2
    dropout: float = 0.1
    balance: float = 0.0


class WindowBatch(NamedTuple):
    tokens: Tokens  # a text for each example
    response: Tensor  # (k,) the tokens of the responses
    labels: Tensor  # (examples,)
    weights: Tensor  # (examples,) in the loss
    places: Tensor  # (examples,) in the data


class EncoderClassifier(TurnModel):
    def __init__(self, encoder: Encoder, classes: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        self.dropout, self.classifier = Dropout(settings.dropout), nn.Linear(encoder.width, classes)

    def forward(self, batch: WindowBatch) -> Tensor:
        """The mean state of the response's tokens is classified."""
        h, row = self.encoder(batch.tokens, at=batch.response), batch.tokens.text_of[batch.response]
        sums = h.new_zeros(len(batch.labels), h.shape[1]).index_add(0, row, h)
        counts = h.new_zeros(len(sums), 1).index_add(0, row, h.new_ones(len(h), 1))
        return self.classifier(self.dropout(sums / counts))
