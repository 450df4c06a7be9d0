"""Conversations, turn by turn. An example is a turn that is to be labelled."""

from __future__ import annotations

import hashlib
import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from msa_lib.data.labels import UNLABELLED, scores_of
from msa_lib.data.words import MAX_CHARACTERS, tidy, words_of
from msa_lib.errors import DataError

MAX_TURNS = 2_000
NO_EMOTION = ("neutral", "no emotion", "others")


class Turn(NamedTuple):
    text: str
    speaker: str = ""
    label: str | None = UNLABELLED  # None for a turn that is only context

    @property
    def words(self) -> list[str]:
        return words_of(tidy(self.text).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))


Dialogue = tuple[Turn, ...]


def checked(turns: Sequence[Turn], where: str) -> Dialogue:
    if len(turns) > MAX_TURNS or any(len(turn.text) > MAX_CHARACTERS for turn in turns):
        raise DataError(
            f"{where}: the limits are {MAX_TURNS:,} turns to a dialogue and "
            f"{MAX_CHARACTERS:,} characters to a turn."
        )
    return tuple(turns)


@dataclass(frozen=True, eq=False)
class Dialogues:
    dialogues: tuple[Dialogue, ...]
    metric: Literal["weighted_f1", "micro_f1_emotions"] = "weighted_f1"  # the set's own

    @cached_property
    def turns(self) -> list[Turn]:
        return [turn for dialogue in self.dialogues for turn in dialogue]

    @cached_property
    def words(self) -> list[list[str]]:
        """Of each turn. Equal words share their memory."""
        return [list(map(sys.intern, turn.words)) for turn in self.turns]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.array([len(dialogue) for dialogue in self.dialogues], dtype=np.int64)

    @cached_property
    def starts(self) -> np.ndarray:
        """(dialogues,) the index in `turns` of each one's first."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def targets(self) -> np.ndarray:
        """(examples,) indices into `turns`."""
        return np.flatnonzero([turn.label is not None for turn in self.turns])

    @cached_property
    def dialogue_of(self) -> np.ndarray:
        """(examples,)"""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)[self.targets]

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def texts(self) -> list[str]:
        return [self.turns[index].text for index in self.targets]

    @property
    def label_names(self) -> list[str]:
        return [turn.label for turn in self.turns if turn.label is not None]

    @property
    def scores(self) -> np.ndarray:
        return scores_of(self.label_names)

    @property
    def units(self) -> np.ndarray:
        return self.dialogue_of

    def with_labels(self, names: Iterable[str]) -> Dialogues:
        """A new label for each example."""
        labels = iter(names)
        dialogues = [
            tuple(turn._replace(label=turn.label and next(labels)) for turn in dialogue)
            for dialogue in self.dialogues
        ]
        return replace(self, dialogues=tuple(dialogues))

    @cached_property
    def groups(self) -> np.ndarray:
        """Dialogues with the same text, but for letter case and spacing, are one group."""
        keys = [
            "\n".join("".join(turn.text.lower().split()) for turn in dialogue)
            for dialogue in self.dialogues
        ]
        return np.array(keys, dtype=object)[self.dialogue_of]

    def take(self, indices: np.ndarray) -> Dialogues:
        """These examples in their dialogues, whose other turns stay as context."""
        kept = set(self.targets[indices].tolist())
        dialogues = [
            tuple(
                turn if index in kept else turn._replace(label=None)
                for index, turn in enumerate(self.dialogues[k], start=self.starts[k])
            )
            for k in np.unique(self.dialogue_of[indices])
        ]
        return replace(self, dialogues=tuple(dialogues))

    def fingerprint(self) -> str:
        return self._checksum

    @cached_property
    def _checksum(self) -> str:
        return hashlib.sha256(json.dumps([self.metric, self.dialogues]).encode()).hexdigest()
