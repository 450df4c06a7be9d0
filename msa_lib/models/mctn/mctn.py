"""The Multimodal Cyclic Translation Network, in all the forms of the paper's Figure 4."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from msa_lib.models.mctn.base import StreamBatch, StreamModel
from msa_lib.models.mctn.seq2seq import Decoder, Encoder, Predictor
from msa_lib.models.streams import Stream, side_by_side, task_loss


@dataclass(frozen=True)
class MCTNSettings:
    """Several letters in `source` or `target` are modalities side by side."""

    source: str = "t"
    target: str = "v"
    # cycle: back from the predicted target. both: back from the true one. double: the same, by a
    # second seq2seq, whose encoding is read too. forked: a decoder for each letter of `target`.
    form: Literal["cycle", "simple", "both", "double", "forked"] = "cycle"
    second_target: str = "a"  # "" for one level
    translation: float = 0.1  # lambda_t
    cycle: float = 0.1  # lambda_c
    d: int = 32
    dropout: float = 0.0
    vectors: str | None = "glove"  # None: the data's own text features

    @property
    def modalities(self) -> str:
        return "".join(dict.fromkeys(self.source + self.target + self.second_target))

    @property
    def reads(self) -> str:
        return self.source + (self.target if self.form == "double" else "")


class MCTN(StreamModel):
    def __init__(self, widths: Mapping[str, int], outputs: int, settings: MCTNSettings) -> None:
        super().__init__(widths, settings)
        d, form, dropout = settings.d, settings.form, settings.dropout
        source, target = (
            sum(map(widths.__getitem__, x)) for x in (settings.source, settings.target)
        )
        # In these forms one seq2seq serves both directions.
        shared = max(source, target) if form in ("cycle", "both") else 0
        self.encoder = Encoder(shared or source, d, dropout)
        self.targets = list(settings.target) if form == "forked" else [settings.target]
        self.decoders = nn.ModuleDict({m: Decoder(d, shared or target) for m in self.targets if m})
        if form == "double":
            self.back_encoder, self.back_decoder = Encoder(target, d, dropout), Decoder(d, source)
        encoded = 2 * d if form == "double" else d
        if settings.second_target:
            self.second_encoder = Encoder(encoded, d, dropout=0.0)
            self.second_decoder, encoded = Decoder(d, widths[settings.second_target]), d
        self.predictor = Predictor(encoded, d, outputs, dropout)

    def encodings(self, batch: StreamBatch) -> tuple[Stream, Stream | None, Stream]:
        """E, the other direction's E if that has its own encoder, and what the predictor reads."""
        settings, back = self.settings, None
        joint = E = self.encoder(self.stream(batch, settings.source))
        if settings.form == "double":
            back = self.back_encoder(self.stream(batch, settings.target))
            joint = side_by_side(E, back)
        return E, back, self.second_encoder(joint) if settings.second_target else joint

    def forward(self, batch: StreamBatch) -> Tensor:
        return self.predictor(self.encodings(batch)[2])

    def loss(self, batch: StreamBatch) -> Tensor:
        settings, (E, back, joint) = self.settings, self.encodings(batch)
        loss = task_loss(self.predictor(joint), batch.labels, power=1)
        if not (settings.translation or settings.cycle):
            return loss
        lambda_t, lambda_c = settings.translation, settings.cycle
        X_S = self.stream(batch, settings.source)
        for target, decoder in self.decoders.items():
            X_T = self.stream(batch, target)
            predicted = decoder(E, like=X_T)
            loss = loss + lambda_t * squared_error(predicted, X_T)
            if settings.form in ("cycle", "both"):
                start = predicted if settings.form == "cycle" else X_T
                returned = decoder(self.encoder(start), like=X_S)
                loss = loss + lambda_c * squared_error(returned, X_S)
        if back is not None:
            returned = self.back_decoder(back, like=X_S)
            loss = loss + lambda_c * squared_error(returned, X_S)
        if settings.second_target:
            X_T2 = self.stream(batch, settings.second_target)
            predicted = self.second_decoder(joint, like=X_T2)
            loss = loss + lambda_t * squared_error(predicted, X_T2)
        return loss


def squared_error(predicted: Stream, true: Stream) -> Tensor:
    """The mean over the real steps and their features."""
    errors = (predicted.x - true.x).square().mean(dim=2)
    return torch.where(true.mask, errors, 0).sum() / true.mask.sum()
