"""The translator, and the predictor that reads its encoding."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.layers import Dropout
from msa_lib.models.recurrent import BothWays
from msa_lib.models.streams import Stream


def attend(scores: Tensor, E: Stream) -> Tensor:
    """(rows, n, 1) scores of E's steps -> (rows, d) their weighted sum."""
    weights = scores.masked_fill(~E.mask[..., None], -torch.inf).softmax(dim=1)
    return (weights * E.x).sum(dim=1)


class Encoder(nn.Module):
    """It takes any stream up to `width` wide, so one encoder serves both directions."""

    def __init__(self, width: int, d: int, dropout: float) -> None:
        super().__init__()
        self.width, self.dropout, self.lstm = width, Dropout(dropout), BothWays(nn.LSTM, width, d)

    def forward(self, X: Stream) -> Stream:
        x = F.pad(self.dropout(X.x), (0, self.width - X.x.shape[2]))
        forwards, backwards = self.lstm(x, X.mask).chunk(2, dim=2)
        return Stream(forwards + backwards, X.mask)  # (rows, n, d)


class Decoder(nn.Module):
    """A step's attention score is w . E_j + u . c + b, for the cell's last state c. The softmax
    over j cancels u . c + b, so every step reads the same sum, and one call runs them all.
    """

    def __init__(self, d: int, width: int) -> None:
        super().__init__()
        self.score, self.lstm = nn.Linear(d, 1, bias=False), nn.LSTM(d, d, batch_first=True)
        self.output = nn.Linear(d, width)

    def forward(self, E: Stream, like: Stream) -> Stream:
        """Of `like`, only the shape is read."""
        _, steps, width = like.x.shape
        summary = attend(self.score(E.x), E)  # (rows, d)
        h, _ = self.lstm(summary[:, None].expand(-1, steps, -1))
        W, b = self.output.weight[:width], self.output.bias[:width]
        return Stream(F.linear(h, W, b), like.mask)


class Predictor(nn.Module):
    def __init__(self, inputs: int, d: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.lstm, self.score = nn.LSTM(inputs, d, batch_first=True), nn.Linear(d, 1)
        self.dropout, self.output = Dropout(dropout), nn.Linear(d, outputs)

    def forward(self, E: Stream) -> Tensor:
        u = Stream(self.lstm(E.x)[0], E.mask)
        return self.output(self.dropout(attend(self.score(u.x).tanh(), u)))
