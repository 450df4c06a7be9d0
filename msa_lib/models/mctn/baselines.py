"""The compared models, which read every modality at test time too."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.layers import Dropout
from msa_lib.models.mctn.base import StreamBatch, StreamModel
from msa_lib.models.streams import Stream, aligned


@dataclass(frozen=True)
class FusionSettings:
    modalities: str = "tav"
    text_size: int = 64  # of its states
    size: int = 16  # of the other modalities' states
    hidden: int = 64
    rank: int = 4  # LMF's
    dropout: float = 0.2
    vectors: str | None = "glove"

    @property
    def reads(self) -> str:
        return self.modalities

    @property
    def sizes(self) -> dict[str, int]:
        return {m: self.text_size if m == "t" else self.size for m in self.modalities}


def _mlp(inputs: int, hidden: int, outputs: int, dropout: float) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(), Dropout(dropout), nn.Linear(hidden, outputs)
    )


class Fusion(StreamModel):
    def __init__(self, widths: Mapping[str, int], settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        self.dropout = Dropout(settings.dropout)

    def inputs(self, batch: StreamBatch) -> list[Stream]:
        streams = [self.stream(batch, letter) for letter in self.settings.modalities]
        return [Stream(self.dropout(x), mask) for x, mask in streams]


class EFLSTM(Fusion):
    """Early fusion: one LSTM on the modalities side by side."""

    def __init__(self, widths: Mapping[str, int], outputs: int, settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        size = sum(settings.sizes.values())
        self.lstm = nn.LSTM(sum(widths[m] for m in settings.modalities), size, batch_first=True)
        self.head = _mlp(size, settings.hidden, outputs, settings.dropout)

    def forward(self, batch: StreamBatch) -> Tensor:
        streams = aligned(*self.inputs(batch))
        h, _ = self.lstm(torch.cat([stream.x for stream in streams], dim=2))
        return self.head(Stream(h, streams[0].mask).last())


class TensorModel(Fusion):
    """Text goes through an LSTM, and the others' means through an MLP. A 1 is joined to each."""

    def __init__(self, widths: Mapping[str, int], settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        self.readers = nn.ModuleList(
            nn.LSTM(widths[m], size, batch_first=True)
            if m == "t"
            else _mlp(widths[m], size, size, settings.dropout)
            for m, size in settings.sizes.items()
        )

    def embeddings(self, batch: StreamBatch) -> list[Tensor]:
        """For each modality, (rows, size + 1)."""
        found = [
            Stream(read(X.x)[0], X.mask).last() if isinstance(read, nn.LSTM) else read(X.mean())
            for read, X in zip(self.readers, self.inputs(batch), strict=True)
        ]
        return [F.pad(z, (0, 1), value=1) for z in found]


class TFN(TensorModel):
    """Zadeh et al. (2017): an MLP on the outer product of the modalities."""

    def __init__(self, widths: Mapping[str, int], outputs: int, settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        entries = int(torch.tensor(list(settings.sizes.values())).add(1).prod())
        self.head = _mlp(entries, settings.hidden, outputs, settings.dropout)

    def forward(self, batch: StreamBatch) -> Tensor:
        product, *others = self.embeddings(batch)
        for z in others:
            product = (product[:, :, None] * z[:, None]).flatten(1)
        return self.head(product)


class LMF(TensorModel):
    """Liu et al. (2018): a linear map of that product, as a sum of `rank` factors."""

    def __init__(self, widths: Mapping[str, int], outputs: int, settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        width = settings.rank * settings.hidden
        self.factors = nn.ModuleList(
            nn.Linear(size + 1, width, bias=False) for size in settings.sizes.values()
        )
        for letter, weight in zip(settings.modalities, self.factors.parameters(), strict=True):
            if letter != settings.modalities[0]:  # so that the product starts as the first alone
                nn.init.ones_(weight[:, -1])
        self.head = nn.Sequential(Dropout(settings.dropout), nn.Linear(settings.hidden, outputs))

    def fused(self, embeddings: list[Tensor]) -> Tensor:
        """(rows, hidden)"""
        factors = [W(z) for W, z in zip(self.factors, embeddings, strict=True)]
        product = reduce(torch.mul, factors)  # the gradient of `prod` waits for a GPU
        return product.unflatten(1, (self.settings.rank, -1)).sum(dim=1)

    def forward(self, batch: StreamBatch) -> Tensor:
        return self.head(self.fused(self.embeddings(batch)))


class MFN(Fusion):
    """Zadeh et al. (2018): an LSTM to a modality, and a gated memory of changes in their cells."""

    def __init__(self, widths: Mapping[str, int], outputs: int, settings: FusionSettings) -> None:
        super().__init__(widths, settings)
        size, hidden, dropout = sum(settings.sizes.values()), settings.hidden, settings.dropout
        self.cells = nn.ModuleList(nn.LSTMCell(widths[m], n) for m, n in settings.sizes.items())
        self.attention = _mlp(2 * size, hidden, 2 * size, dropout)
        self.proposal = _mlp(2 * size, hidden, hidden, dropout)
        self.gates = _mlp(2 * size, hidden, 2 * hidden, dropout)
        self.head = _mlp(size + hidden, hidden, outputs, dropout)

    def forward(self, batch: StreamBatch) -> Tensor:
        streams = aligned(*self.inputs(batch))
        runs = [_unrolled(cell, X.x) for cell, X in zip(self.cells, streams, strict=True)]
        h, c = (torch.cat(states, dim=2) for states in zip(*runs, strict=True))  # (rows, n, size)
        changes = torch.cat([F.pad(c, (0, 0, 1, -1)), c], dim=2)  # c at t - 1 and at t
        attended = changes * self.attention(changes).softmax(dim=2)
        retain, update = self.gates(attended).sigmoid().chunk(2, dim=2)
        news = update * self.proposal(attended).tanh()
        memories = [torch.zeros_like(news[:, 0])]
        for kept, new in zip(retain.unbind(1), news.unbind(1), strict=True):
            memories.append(kept * memories[-1] + new)
        states = torch.cat([h, torch.stack(memories[1:], dim=1)], dim=2)
        return self.head(Stream(states, streams[0].mask).last())


def _unrolled(cell: nn.Module, x: Tensor) -> tuple[Tensor, Tensor]:
    """Every step's h and c. `nn.LSTM` gives only the last c."""
    states = [None]
    for x_t in x.unbind(1):
        states.append(cell(x_t, states[-1]))
    h, c = zip(*states[1:], strict=True)
    return torch.stack(h, dim=1), torch.stack(c, dim=1)
