"""What the chapter's networks share: their batch, and reading a modality from it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from msa_lib.data.multimodal.steps import Steps
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.models.streams import Stream, scalers_for, side_by_side, task_loss

MAX_STEPS = 50


class StreamBatch(NamedTuple):
    t: Stream | None
    a: Stream | None
    v: Stream | None
    labels: Tensor  # (rows,) classes or scores
    places: Tensor  # (rows,) in the data


class StreamBatcher:
    """Only the modalities in `letters` are read."""

    predicted_at_once = 128  # its rows are short

    def __init__(
        self, utterances: Utterances, letters: str, vectors: str | None, labels: np.ndarray
    ) -> None:
        self.labels, self.steps = labels, {}
        for letter in letters:
            name = MODALITIES[letter]
            steps = Steps.of(utterances, name, vectors)
            is_words = letter == "t" or utterances.is_per_word(name)
            self.steps[letter] = steps.cut(MAX_STEPS) if is_words else steps.thinned(MAX_STEPS)
        self.lengths = np.max([list(map(len, s.ids)) for s in self.steps.values()], axis=0)

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, indices: np.ndarray) -> StreamBatch:
        t, a, v = (Stream.of(self.steps[m], indices) if m in self.steps else None for m in "tav")
        return StreamBatch(
            t, a, v, torch.from_numpy(self.labels[indices]), torch.from_numpy(indices)
        )


class StreamModel(nn.Module):
    """`forward` gives (rows, outputs), and reads only the modalities in `settings.reads`."""

    def __init__(self, widths: Mapping[str, int], settings: Any) -> None:
        super().__init__()
        self.settings, self.scalers = settings, scalers_for(widths, settings.modalities)

    def stream(self, batch: StreamBatch, letters: str) -> Stream:
        """Scaled, and side by side if there are several."""
        found = [(self.scalers[letter], getattr(batch, letter)) for letter in letters]
        return side_by_side(*(Stream(scaler(x), mask) for scaler, (x, mask) in found))

    def loss(self, batch: StreamBatch) -> Tensor:
        return task_loss(self(batch), batch.labels, power=1)
