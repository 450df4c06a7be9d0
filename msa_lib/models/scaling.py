"""Standardising features by their training statistics, which are saved with the model."""

import warnings
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from msa_lib.errors import DataError

REACH = 10.0  # deviations: a feature that barely moved in training must not swamp the rest


class Scaler(nn.Module):
    """A missing value becomes the training mean. A feature that was constant counts for nothing."""

    mean: Tensor
    factor: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("factor", torch.ones(width))

    def fit(self, values: np.ndarray) -> Self:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # all missing
            mean, spread = (f(values, axis=0, dtype=float) for f in (np.nanmean, np.nanstd))
        moves = spread > 1e-6 * np.abs(mean) + 1e-30
        self.mean.copy_(torch.from_numpy(np.nan_to_num(mean)))
        self.factor.copy_(torch.from_numpy(np.where(moves, 1 / np.where(moves, spread, 1), 0)))
        return self

    def forward(self, x: Tensor) -> Tensor:
        """(..., width) -> the same."""
        if x.shape[-1] != len(self.mean):
            raise DataError(
                f"The model was trained on {len(self.mean):,} features where this data has "
                f"{x.shape[-1]:,}. Make the features in the same way as for training."
            )
        return (x - self.mean).mul_(self.factor).nan_to_num_(0).clamp_(-REACH, REACH)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(values).to(self.mean.device)).cpu().numpy()
