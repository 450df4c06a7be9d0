"""Batches of passages, and the states of the fixed layers, which are computed once."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from msa_lib.models.encoder import Tokens
from msa_lib.models.modern.modern import TargetBatch
from msa_lib.models.modern.passages import Passage

KEPT_VALUES = 500_000_000  # 2 GB. The states of further passages are computed at each use.
TOKENS_AT_ONCE = 1_024


class TargetBatcher:
    """An example is a passage. `labels`, `weights` and `features` are indexed by place."""

    def __init__(
        self,
        passages: Sequence[Passage],
        labels: np.ndarray,
        features: Mapping[str, np.ndarray],
        weights: np.ndarray | None = None,
    ) -> None:
        self.passages, self.labels, self.features = passages, labels, features
        self.weights = np.ones(len(labels), np.float32) if weights is None else weights
        self.lengths = np.array([len(passage.ids) for passage in passages], dtype=np.int64)
        self._fixed_layers: Callable[[Tokens], Tensor] | None = None
        self._kept: dict[int, Tensor] = {}

    def __len__(self) -> int:
        return len(self.passages)

    def keep_states(self, fixed_layers: Callable[[Tokens], Tensor], width: int) -> None:
        """From now on a batch has `states`. They are made in an order that no seed changes."""
        self._fixed_layers, order = fixed_layers, np.argsort(self.lengths, kind="stable")
        ends = np.cumsum(self.lengths[order])
        cuts = np.flatnonzero(np.diff(ends // TOKENS_AT_ONCE)) + 1
        for indices in filter(len, np.split(order[ends * width <= KEPT_VALUES], cuts)):
            self._kept |= self._states(indices.tolist())
        if len(self._kept) == len(self):
            self._fixed_layers = None  # frees its weights

    def _states(self, indices: list[int]) -> dict[int, Tensor]:
        assert self._fixed_layers
        states = self._fixed_layers(self._tokens(indices)).split(self.lengths[indices].tolist())
        return dict(zip(indices, states, strict=True))

    def _tokens(self, indices: list[int]) -> Tokens:
        chosen = [self.passages[index] for index in indices]
        tokens = Tokens.of([passage.ids for passage in chosen])
        if all(passage.turns is None for passage in chosen):
            return tokens
        turns = [0 * passage.ids if passage.turns is None else passage.turns for passage in chosen]
        return tokens._replace(turns=torch.from_numpy(np.concatenate(turns)))

    def batch(self, indices: np.ndarray) -> TargetBatch:
        chosen, starts = indices.tolist(), np.cumsum(self.lengths[indices]) - self.lengths[indices]
        tokens_of = {
            place: start + tokens
            for index, start in zip(chosen, starts, strict=True)
            for place, tokens in self.passages[index].targets.items()
        }
        places, sizes = np.array(list(tokens_of)), np.array(list(map(len, tokens_of.values())))
        at, members = np.unique(np.concatenate(list(tokens_of.values())), return_inverse=True)
        target_of = np.repeat(np.arange(len(sizes)), sizes)
        columns = at, members, target_of, sizes, self.labels[places], self.weights[places], places
        features = {m: torch.from_numpy(x[places]) for m, x in self.features.items()}
        batch = TargetBatch(self._tokens(chosen), *map(torch.from_numpy, columns), **features)
        if not (self._kept or self._fixed_layers):
            return batch
        others = [index for index in chosen if index not in self._kept]
        fresh = self._states(others) if others else {}
        states = [fresh[index] if index in fresh else self._kept[index] for index in chosen]
        return batch._replace(states=torch.cat(states))
