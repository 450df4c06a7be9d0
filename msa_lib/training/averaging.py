"""A moving average of a model's weights."""

import copy

import torch
from torch import nn

INTERVAL = 10  # steps between updates: a pass over every weight costs more than a small step


class MovingAverage:
    def __init__(self, model: nn.Module, decay: float) -> None:
        self.source, self.decay = model, decay
        # `to` lays a copied LSTM's weights out as cuDNN needs them.
        self.model = copy.deepcopy(model).to(next(model.parameters()).device)

    @torch.no_grad()
    def update(self, step: int, steps_since_last: int) -> None:
        # Early on the memory is kept short, or the average would cling to the random start.
        kept = min(self.decay, (1 + step) / (10 + step)) ** steps_since_last
        for mean, weight in zip(self.model.parameters(), self.source.parameters(), strict=True):
            mean.lerp_(weight, 1 - kept)
        for copied, buffer in zip(self.model.buffers(), self.source.buffers(), strict=True):
            copied.copy_(buffer)
