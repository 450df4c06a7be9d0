"""Recurrent layers over padded rows. On a CPU, packed sequences miss torch's fast kernels."""

import torch
from torch import Tensor, nn


class BothWays(nn.Module):
    """A bidirectional layer in which padding, at the end of a row, reaches no real position."""

    def __init__(self, cell: type[nn.LSTM | nn.GRU], inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = cell(inputs, hidden, batch_first=True)
        self.backwards = cell(inputs, hidden, batch_first=True)

    def forward(self, x: Tensor, is_real: Tensor) -> Tensor:
        """(rows, n, inputs), (rows, n) -> (rows, n, 2 hidden), zero on padding."""
        rows, places = (torch.arange(size, device=x.device) for size in is_real.shape)
        # Reverses each row's real part; done twice, it changes nothing.
        mirror = rows[:, None], (is_real.sum(dim=1, keepdim=True) - 1 - places) % len(places)
        states = self.forwards(x)[0], self.backwards(x[mirror])[0][mirror]
        return torch.cat(states, dim=2) * is_real[..., None]
