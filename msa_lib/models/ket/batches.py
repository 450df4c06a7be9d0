"""Turning dialogues into the batches that the models read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from msa_lib.data.dialogues import Dialogues
from msa_lib.data.indexing import ranges
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.vocabulary import UNKNOWN, Vocabulary, label_ids
from msa_lib.data.words import tidy
from msa_lib.models.encoder import Tokens
from msa_lib.models.ket.base import TurnBatch
from msa_lib.models.ket.pretrained import WindowBatch

MAX_WORDS = 100  # read of each turn, from its start
LENGTH_BAND = 8  # contexts within this many words are batched together, by their responses' length


def example_weights(labels: np.ndarray, balance: float) -> np.ndarray:
    """(examples,) each one's class's share to the power of -balance, with a mean of 1."""
    weights = np.bincount(labels + 1)[labels + 1] ** -float(balance)
    return (weights * len(weights) / (weights.sum() or 1)).astype(np.float32)


def window_starts(dialogues: Dialogues, context: int) -> np.ndarray:
    """(examples,) the first of the turns that each is labelled from."""
    return np.maximum(dialogues.targets - context, dialogues.starts[dialogues.dialogue_of])


class Labelled:
    def __init__(self, dialogues: Dialogues, labels: Sequence[str], balance: float) -> None:
        self.labels = label_ids(dialogues.label_names, labels)
        self.weights = example_weights(self.labels, balance)

    def answers(self, places: np.ndarray) -> list[Tensor]:
        return [torch.from_numpy(a) for a in (self.labels[places], self.weights[places], places)]


class TurnBatcher(Labelled):
    """An example is a response with `context` turns before it; with None, a whole dialogue."""

    def __init__(
        self,
        dialogues: Dialogues,
        vocabulary: Vocabulary,
        labels: Sequence[str],
        context: int | None,
        balance: float = 0.0,
    ) -> None:
        super().__init__(dialogues, labels, balance)
        self.ids = [
            vocabulary.encode(words[:MAX_WORDS]) if words else np.array([UNKNOWN])
            for words in dialogues.words
        ]
        self.n_words = np.array([len(ids) for ids in self.ids], dtype=np.int64)
        self.speakers = np.zeros(len(self.ids), dtype=np.int64)
        for start, dialogue in zip(dialogues.starts, dialogues.dialogues, strict=True):
            seen: dict[str, int] = {}
            numbers = [seen.setdefault(turn.speaker.lower(), len(seen)) for turn in dialogue]
            self.speakers[start : start + len(dialogue)] = numbers
        self.targets, self.is_windows = dialogues.targets, context is not None
        if context is None:  # each dialogue up to its last example
            _, self.places, self.counts = np.unique(
                dialogues.dialogue_of, return_index=True, return_counts=True
            )
            self.first = dialogues.starts[dialogues.dialogue_of[self.places]]
        else:
            self.places, self.counts = np.arange(len(dialogues)), np.ones(len(dialogues), int)
            self.first = window_starts(dialogues, context)
        last = self.targets[self.places + self.counts - 1]
        self.sizes = last + 1 - self.first
        before = np.cumsum(self.n_words) - self.n_words
        self.context_words = before[last] - before[self.first]
        bands = -(-self.context_words // LENGTH_BAND)
        self.lengths = (
            bands * (MAX_WORDS + 1) + self.n_words[last] if self.is_windows else self.sizes
        )

    def __len__(self) -> int:
        return len(self.first)

    def batch(self, indices: np.ndarray) -> TurnBatch:
        first, sizes, counts = self.first[indices], self.sizes[indices], self.counts[indices]
        turns, places = ranges(first, sizes), ranges(self.places[indices], counts)
        starts = np.cumsum(sizes) - sizes  # of the rows, among the batch's turns
        targets = self.targets[places] + np.repeat(starts - first, counts)
        n_words = self.n_words[turns]
        in_context = self.context_words[indices, None] * self.is_windows
        steps = np.arange(in_context.max() + -in_context.max() % LENGTH_BAND)  # few shapes
        context = (np.cumsum(n_words) - n_words)[starts, None] + steps
        labels, weights, at = self.answers(places)
        words = Tokens.of([self.ids[turn] for turn in turns])
        return TurnBatch(
            words=words,
            turns=Tokens.of(np.split(self.speakers[turns], starts[1:])),
            targets=torch.from_numpy(targets),
            labels=labels,
            weights=weights,
            places=at,
            context=torch.from_numpy(np.where(steps < in_context, context, -1)),
            longest_response=int(n_words[targets].max()),
            most_speakers=int(self.speakers[turns].max()) + 1,
            word_ids=words.ids.numpy(),
        )


class WindowBatcher(Labelled):
    """An example is the start token, then each turn and an end token. The oldest are cut to fit."""

    def __init__(
        self,
        dialogues: Dialogues,
        coder: TextCoder,
        labels: Sequence[str],
        context: int,
        balance: float = 0.0,
    ) -> None:
        super().__init__(dialogues, labels, balance)
        pieces = [
            piece.ids for piece in coder.pieces([tidy(turn.text) for turn in dialogues.turns])
        ]
        room, self.texts, sizes = coder.max_tokens - 1, [], []
        for first, target in zip(window_starts(dialogues, context), dialogues.targets, strict=True):
            ids = pieces[target]
            response = np.append(ids[1:-1][: room - 1], ids[-1])
            body = np.concatenate([*(earlier[1:] for earlier in pieces[first:target]), response])
            self.texts.append(np.append(ids[0], body[-room:]))
            sizes.append(len(response))
        self.sizes = np.array(sizes, dtype=np.int64)
        self.lengths = np.array([len(text) for text in self.texts], dtype=np.int64)

    def __len__(self) -> int:
        return len(self.texts)

    def batch(self, indices: np.ndarray) -> WindowBatch:
        sizes, ends = self.sizes[indices], np.cumsum(self.lengths[indices])
        tokens = Tokens.of([self.texts[index] for index in indices])
        return WindowBatch(
            tokens, torch.from_numpy(ranges(ends - sizes, sizes)), *self.answers(indices)
        )


def make_batcher(
    dialogues: Dialogues, settings: Any, reader: Vocabulary | TextCoder, labels: Sequence[str]
) -> TurnBatcher | WindowBatcher:
    if isinstance(reader, TextCoder):
        return WindowBatcher(dialogues, reader, labels, settings.context, settings.balance)
    context = getattr(settings, "context", None)
    return TurnBatcher(dialogues, reader, labels, context, settings.balance)
