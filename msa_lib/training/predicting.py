"""Running a network over a whole data set."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from msa_lib.training.batching import in_order
from msa_lib.training.device import autocast, reduced_precision, to_device

EXAMPLES_PER_BATCH = 32


@torch.no_grad()
def outputs(
    model: nn.Module,
    batcher: Any,
    width: int,
    compute: Callable[[Any], Tensor],
    reduced: bool = False,
) -> np.ndarray:
    """(items, width). `batcher.labels` has the items, and a batch's `places` index them."""
    model.eval()
    device, lengths = next(model.parameters()).device, batcher.lengths
    order = np.arange(len(batcher)) if lengths is None else np.argsort(lengths, kind="stable")
    found = np.empty((len(batcher.labels), width), dtype=np.float32)
    for indices in in_order(order, getattr(batcher, "predicted_at_once", EXAMPLES_PER_BATCH)):
        batch = batcher.batch(indices)
        with autocast(device, reduced_precision(device) if reduced else None):
            found[batch.places.numpy()] = compute(to_device(batch, device)).float().cpu().numpy()
    return found


def probabilities(
    model: nn.Module, batcher: Any, classes: int, reduced: bool = False
) -> np.ndarray:
    return outputs(model, batcher, classes, lambda b: model(b).float().softmax(dim=1), reduced)
