"""Running a classifier over a whole data set."""

from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.training.batching import in_order
from msa_lib.training.device import autocast, reduced_precision, to_device

EXAMPLES_PER_BATCH = 32


@torch.no_grad()
def probabilities(
    model: nn.Module, batcher: Any, classes: int, reduced: bool = False
) -> np.ndarray:
    """(items, classes). `batcher.labels` has the items, and a batch's `places` index them."""
    model.eval()
    device = next(model.parameters()).device
    found = np.empty((len(batcher.labels), classes), dtype=np.float32)
    for indices in in_order(np.argsort(batcher.lengths, kind="stable"), EXAMPLES_PER_BATCH):
        batch = batcher.batch(indices)
        with autocast(device, reduced_precision(device) if reduced else None):
            logits = model(to_device(batch, device))
        found[batch.places.numpy()] = logits.float().softmax(dim=1).cpu().numpy()
    return found
