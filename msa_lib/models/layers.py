"""Parts that several papers use."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """`nn.Dropout` with four masks from each 64 random bits: on a CPU, drawing them is the cost."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p in (0, 1) or not input.is_cpu:
            return super().forward(input)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        kept = draws.ge_(int(self.p * 2**16) - 2**15).to(input.dtype)
        return input * kept.div_(1 - self.p)
