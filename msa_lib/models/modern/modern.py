"""A pretrained encoder reads a passage once, and each target in it is the mean of its tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.errors import SettingError
from msa_lib.models.encoder import BertEncoder, Encoder, Tokens, through
from msa_lib.models.layers import Dropout
from msa_lib.models.streams import scalers_for


@dataclass(frozen=True)
class ModernSettings:
    encoder: str = "roberta-large"
    # These two are for BERT, RoBERTa and XLM-R. Any other encoder is read and trained whole.
    depth: float = 0.85  # the share of the layers that is kept: the last ones serve pretraining
    trained_layers: int = 8  # the top of those; the others stay fixed
    modalities: str = "t"
    context: bool = True  # whether a dialogue's turn sees the earlier ones
    neighbours: bool = False  # the same, for a video's utterance
    speakers: bool = False  # whether a turn starts with its speaker's name
    phrases: float = 0.0  # the weight of a treebank's phrases together, beside their sentence's 1
    ordinal: float = 0.0  # the weight of the loss on the order of the classes
    first: str | None = None  # a related data set of the catalogue, to train on first
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if not 0 < self.depth <= 1:
            raise SettingError(f"depth must be over 0 and at most 1, not {self.depth!r}.")

    @property
    def reads(self) -> str:
        return self.modalities


class TargetBatch(NamedTuple):
    tokens: Tokens  # a text for each passage
    at: Tensor  # (k,) the tokens that are in any target
    members: Tensor  # (m,) indices into `at`, target by target
    target_of: Tensor  # (m,)
    sizes: Tensor  # (targets,) in tokens
    labels: Tensor  # (targets,) classes or scores
    weights: Tensor  # (targets,) in the loss
    places: Tensor  # (targets,) in the data
    a: Tensor | None = None  # (targets, width)
    v: Tensor | None = None
    states: Tensor | None = None  # (tokens, width) after the fixed layers


class Head(nn.Module):
    def __init__(
        self, d: int, widths: Mapping[str, int], outputs: int, settings: ModernSettings
    ) -> None:
        super().__init__()
        self.ordinal, self.scalers = settings.ordinal, scalers_for(widths, "".join(widths))
        self.W_m = nn.ModuleDict({m: nn.Linear(n, d, bias=False) for m, n in widths.items()})
        self.gates = nn.ModuleDict({m: nn.Linear(d + n, 1) for m, n in widths.items()})
        self.dropout, self.W = Dropout(settings.dropout), nn.Linear(d, outputs)
        for weight in (*self.W_m.parameters(), self.W.weight):
            nn.init.zeros_(weight)  # so the encoder meets no random gradient, and starts on text

    @torch.no_grad()
    def start_at_prior(self, labels: Tensor) -> None:
        """Or the encoder's first lesson is the classes' shares, which makes all states alike."""
        counts = labels.bincount(minlength=self.W.out_features) + 1
        self.W.bias.copy_((counts / counts.sum()).log())

    def forward(self, H: Tensor, batch: TargetBatch) -> Tensor:
        """(k, d) -> (targets, outputs)"""
        sums = H.new_zeros(len(batch.sizes), H.shape[1])
        z = h = sums.index_add(0, batch.target_of, H[batch.members]) / batch.sizes[:, None]
        for m, W_m in self.W_m.items():
            x = self.scalers[m](getattr(batch, m))  # (targets, width)
            z = z + self.gates[m](torch.cat([h, x], dim=1)).sigmoid() * W_m(self.dropout(x))
        return self.W(self.dropout(z)).float()

    def loss(self, logits: Tensor, batch: TargetBatch) -> Tensor:
        y = batch.labels
        if y.is_floating_point():
            losses = F.smooth_l1_loss(logits[:, 0], y, reduction="none", beta=0.5)
        else:
            losses = F.cross_entropy(logits, y, reduction="none")
        if self.ordinal and not y.is_floating_point():
            is_within = y[:, None] <= torch.arange(logits.shape[1], device=y.device)
            misses = logits.softmax(dim=1).cumsum(dim=1) - is_within.float()
            losses = losses + self.ordinal * misses.square().sum(dim=1)
        return (losses * batch.weights).sum() / batch.weights.sum()


class Network(nn.Module):
    head: Head

    def loss(self, batch: TargetBatch) -> Tensor:
        return self.head.loss(self(batch), batch)


class Modern(Network):
    temperature: Tensor

    def __init__(
        self, encoder: Encoder, widths: Mapping[str, int], outputs: int, settings: ModernSettings
    ) -> None:
        super().__init__()
        self.fixed_layers = 0
        if isinstance(encoder, BertEncoder):
            encoder = encoder.cut_after(max(round(settings.depth * encoder.depth), 1))
            self.fixed_layers = max(encoder.depth - settings.trained_layers, 0)
        self.encoder, self.settings = encoder, settings
        self.head = Head(encoder.width, widths, outputs, settings)
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, batch: TargetBatch) -> Tensor:
        """Before the temperature."""
        return self.head(self.encoder(batch.tokens, at=batch.at), batch)

    def trained_part(self) -> Network:
        return Top(self) if self.fixed_layers else self


class Top(Network):
    """The layers that learn, shared with their model. It reads a batch's `states`."""

    def __init__(self, model: Modern) -> None:
        super().__init__()
        assert isinstance(model.encoder, BertEncoder)
        self.encoder = nn.ModuleList(list(model.encoder.layers)[model.fixed_layers :])
        self.head = model.head

    def forward(self, batch: TargetBatch) -> Tensor:
        assert batch.states is not None
        return self.head(through(list(self.encoder), batch.states, batch.tokens, batch.at), batch)
