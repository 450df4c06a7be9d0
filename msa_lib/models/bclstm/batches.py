"""Batches for the three networks."""

from collections.abc import Sequence

import numpy as np
import torch

from msa_lib.models.bclstm.networks import Batch
from msa_lib.models.encoder import Tokens


class RowBatcher:
    """An example is some rows of a table: an utterance's words, its clip, or a video's utterances.

    `places` has the utterances that each example answers for; by default, example i is the i-th.
    """

    def __init__(
        self,
        table: np.ndarray,
        rows: Sequence[np.ndarray],
        labels: np.ndarray,
        places: Sequence[np.ndarray] | None = None,
    ) -> None:
        self.table, self.rows, self.labels = table, rows, labels
        self.places = np.arange(len(rows))[:, None] if places is None else places
        # Only an LSTM pays for padding.
        self.lengths = None if places is None else np.array([len(each) for each in rows])

    def __len__(self) -> int:
        return len(self.rows)

    def batch(self, indices: np.ndarray) -> Batch:
        layout = Tokens.of([self.rows[index] for index in indices])
        places = np.concatenate([self.places[index] for index in indices])
        x = torch.from_numpy(self.table[layout.ids.numpy()])
        return Batch(x, layout, torch.from_numpy(self.labels[places]), torch.from_numpy(places))


def shuffled(videos: list[np.ndarray], how: str | None) -> list[np.ndarray]:
    """Videos of the same sizes, with utterances moved within them or across them."""
    rng = np.random.RandomState(0)
    if how == "across":
        dealt = rng.permutation(np.concatenate(videos))
        return np.split(dealt, np.cumsum([len(video) for video in videos])[:-1])
    return [rng.permutation(video) for video in videos] if how else videos
