"""What the models read: a sentence's tree by name, batches, and running a model over them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data import english
from msa_lib.data.aspects import POLARITIES, Aspects, words_of
from msa_lib.data.english import Dependencies
from msa_lib.data.pretrained import TextCoder
from msa_lib.models.absa.batches import SpanBatcher, WordBatcher
from msa_lib.models.absa.graphs import left_chain, right_chain
from msa_lib.models.absa.mlp import MLPSettings
from msa_lib.training.batching import in_order
from msa_lib.training.device import to_device

TreeMaker = Callable[[Sequence[Sequence[str]]], list[Dependencies]]

GIVEN_TREES: dict[str, TreeMaker] = {
    "parser": english.parse,
    "left": lambda sentences: [left_chain(len(words)) for words in sentences],
    "right": lambda sentences: [right_chain(len(words)) for words in sentences],
}
INDUCED_TREES = ("bert", "ft-bert", "roberta", "ft-roberta")
TREES = (*GIVEN_TREES, *INDUCED_TREES)
VECTORS = {"glove": english.glove, "random": english.random_vector}
EXAMPLES_PER_BATCH = 32  # when predicting


def trees_of(texts: Sequence[str], maker: TreeMaker) -> list[Dependencies]:
    distinct = list(dict.fromkeys(texts))
    trees = dict(zip(distinct, maker([words_of(text) for text in distinct]), strict=True))
    return [trees[text] for text in texts]


def make_batcher(
    aspects: Aspects, settings: Any, coder: TextCoder | None, makers: Callable[[str], TreeMaker]
) -> SpanBatcher | WordBatcher:
    if isinstance(settings, MLPSettings):
        assert coder is not None
        return SpanBatcher(aspects, coder)
    trees = trees_of(aspects.texts, makers(settings.trees))
    return WordBatcher(aspects, trees, coder or VECTORS[settings.vectors])


@torch.no_grad()
def probabilities(model: nn.Module, batcher: SpanBatcher | WordBatcher) -> np.ndarray:
    """(aspects, classes), in the data's order."""
    model.eval()
    device = next(model.parameters()).device
    found = np.empty((len(batcher.labels), len(POLARITIES)), dtype=np.float32)
    for indices in in_order(np.argsort(batcher.lengths, kind="stable"), EXAMPLES_PER_BATCH):
        batch = batcher.batch(indices)
        found[batch.rows.numpy()] = (
            model(to_device(batch, device)).float().softmax(dim=1).cpu().numpy()
        )
    return found
