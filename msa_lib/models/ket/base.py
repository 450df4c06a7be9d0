"""What all the chapter's networks share: their batch, their loss and their word vectors."""

from typing import Any, NamedTuple

import numpy as np
import torch.nn.functional as F
from torch import Tensor, nn

from msa_lib.models.encoder import Tokens


class TurnBatch(NamedTuple):
    """A row is a run of turns: a response after its context, or a whole dialogue."""

    words: Tokens  # a text for each turn of each row
    turns: Tokens  # a text for each row. Its ids are speakers, numbered as they first speak.
    targets: Tensor  # (examples,) the turns to label
    labels: Tensor  # (examples,)
    weights: Tensor  # (examples,) in the loss
    places: Tensor  # (examples,) in the data
    context: Tensor  # (rows, n) the words before each row's last turn, padded with -1
    longest_response: int  # in words, of the turns to label
    most_speakers: int  # of a dialogue
    word_ids: np.ndarray  # `words.ids`, which stay on the host


class TurnModel(nn.Module):
    """`forward` gives (examples, classes). No answer depends on a later turn."""

    settings: Any

    def loss(self, batch: TurnBatch) -> Tensor:
        losses = F.cross_entropy(self(batch).float(), batch.labels, reduction="none")
        return (losses * batch.weights).mean()


def word_table(vectors: Tensor) -> nn.Embedding:
    """Trainable. No training word is unknown, so row 0 stays near its start."""
    return nn.Embedding.from_pretrained(vectors.clone(), freeze=False, sparse=True)
