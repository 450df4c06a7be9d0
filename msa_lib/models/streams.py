"""What MCTN, AOBERT and their baselines share: padded streams, and the task's loss."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.data.multimodal.steps import Steps
from msa_lib.models.scaling import Scaler


class Stream(NamedTuple):
    x: Tensor  # (rows, n, width), padded at the end
    mask: Tensor  # (rows, n)

    @classmethod
    def of(cls, steps: Steps, indices: np.ndarray) -> "Stream":
        ids = [steps.ids[index] for index in indices]
        lengths = np.array([len(each) for each in ids])
        mask = np.arange(lengths.max()) < lengths[:, None]
        rows = np.zeros(mask.shape, np.int64)
        rows[mask] = np.concatenate(ids)
        x = steps.table.take(rows, axis=0)
        x[~mask] = 0
        return cls(torch.from_numpy(x), torch.from_numpy(mask))

    def stretched(self, mask: Tensor) -> "Stream":
        """To the lengths of `mask`, by repeating or skipping steps."""
        own, wanted = self.mask.sum(dim=1, keepdim=True), mask.sum(dim=1, keepdim=True)
        steps = (torch.arange(mask.shape[1], device=mask.device) * own // wanted).minimum(own - 1)
        firsts = torch.arange(len(mask), device=mask.device)[:, None] * self.x.shape[1]
        return Stream(F.embedding(firsts + steps, self.x.flatten(0, 1)), mask)

    def unpadded(self, count: int) -> Tensor:
        """(count, width) the real steps. Told their count, the host need not wait to learn it."""
        return self.x.flatten(0, 1)[self.mask.flatten().nonzero_static(size=count)[:, 0]]

    def mean(self) -> Tensor:
        """(rows, width)"""
        return (self.x * self.mask[..., None]).sum(dim=1) / self.mask.sum(dim=1, keepdim=True)

    def last(self) -> Tensor:
        """(rows, width)"""
        return self.x[torch.arange(len(self.x), device=self.x.device), self.mask.sum(dim=1) - 1]


def aligned(*streams: Stream) -> list[Stream]:
    """Each as long as the longest of its row: a vector for the utterance is repeated."""
    size = max(stream.mask.shape[1] for stream in streams)
    masks = [F.pad(stream.mask, (0, size - stream.mask.shape[1])) for stream in streams]
    longest = torch.stack(masks).any(dim=0)
    return [stream.stretched(longest) for stream in streams]


def side_by_side(*streams: Stream) -> Stream:
    if len(streams) == 1:
        return streams[0]
    parts = aligned(*streams)
    return Stream(torch.cat([part.x for part in parts], dim=2), parts[0].mask)


def scalers_for(widths: Mapping[str, int], letters: str) -> nn.ModuleDict:
    return nn.ModuleDict({letter: Scaler(widths[letter]) for letter in letters})


def task_loss(logits: Tensor, targets: Tensor, power: int) -> Tensor:
    """Cross-entropy for classes. For scores, the mean error to `power`."""
    if not targets.is_floating_point():
        return F.cross_entropy(logits.float(), targets)
    return (logits.float()[:, 0] - targets).abs().pow(power).mean()
