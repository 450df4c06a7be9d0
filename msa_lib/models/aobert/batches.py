"""Utterances as word pieces, with the features that go beside them."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from msa_lib.data.multimodal.steps import Steps
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.data.pretrained import TextCoder
from msa_lib.models.encoder import Tokens
from msa_lib.models.streams import Stream

MAX_PIECES = 126  # read of a text, from its start


class PieceBatch(NamedTuple):
    text: Tokens  # with the start and end tokens
    a: Stream | None  # a step for each piece between those; or one; or one for each frame
    v: Stream | None
    labels: Tensor  # (rows,) classes or scores
    places: Tensor  # (rows,) in the data
    # These stay on the host, which can then work out every shape without waiting for a GPU.
    texts: list[np.ndarray]
    steps: dict[str, np.ndarray]  # (rows,) of each stream of features


def word_of_each(text: str, spans: np.ndarray) -> np.ndarray:
    """(pieces,) an index into `text.split()`, for a text with single spaces."""
    starts = np.cumsum([0, *(len(word) + 1 for word in text.split()[:-1])])
    return np.searchsorted(starts, spans[:, 1], side="right") - 1


class PieceBatcher:
    def __init__(
        self, utterances: Utterances, coder: TextCoder, letters: str, labels: np.ndarray
    ) -> None:
        texts = utterances.spoken()
        pieces, limit = coder.pieces(texts), min(MAX_PIECES, coder.max_tokens // 2 - 1)
        self.texts = [np.append(ids[:-1][: limit + 1], ids[-1]) for ids, _ in pieces]
        self.labels, self.lengths = labels, np.array([len(ids) for ids in self.texts])
        self.steps = {}
        for letter in letters.replace("t", ""):
            steps = Steps.of(utterances, MODALITIES[letter], None)
            if utterances.is_per_word(MODALITIES[letter]):
                followed = [
                    ids[word_of_each(text, spans[1:-1])] if len(spans) > 2 else ids
                    for ids, text, (_, spans) in zip(steps.ids, texts, pieces, strict=True)
                ]
                self.steps[letter] = steps._replace(ids=followed).cut(limit)
            else:
                self.steps[letter] = steps.thinned(limit)

    def __len__(self) -> int:
        return len(self.texts)

    def batch(self, indices: np.ndarray) -> PieceBatch:
        a, v = (Stream.of(self.steps[m], indices) if m in self.steps else None for m in "av")
        texts = [self.texts[index] for index in indices]
        steps = {m: np.array([len(s.ids[k]) for k in indices]) for m, s in self.steps.items()}
        labels, places = torch.from_numpy(self.labels[indices]), torch.from_numpy(indices)
        return PieceBatch(Tokens.of(texts), a, v, labels, places, texts, steps)
