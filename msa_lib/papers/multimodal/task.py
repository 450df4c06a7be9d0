"""What MCTN's and AOBERT's tasks share: a score or a class for each utterance, taken alone."""

from abc import abstractmethod
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import numpy as np
from torch import nn

from msa_lib.data.multimodal.steps import Steps
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.models.scaling import Scaler
from msa_lib.models.word_bag import WordBag
from msa_lib.papers.goal import Goal
from msa_lib.training.predicting import outputs
from msa_lib.training.task import Task, Variant


def answer(
    model: Any, goal: Goal, utterances: Utterances, batcher: Any, reduced: bool = False
) -> np.ndarray:
    """(utterances, goal.width). `batcher(settings, utterances)` gives a network's batches."""
    if not len(utterances):
        return np.empty((0, goal.width), np.float32)
    if isinstance(model, WordBag):
        return goal.outputs(model(model.features(utterances)).numpy())
    batches = batcher(model.settings, utterances)
    return goal.outputs(outputs(model, batches, goal.width, model, reduced))


class UtteranceTask(Task):
    is_reduced = False  # whether networks predict in the reduced precision that they train in

    def __init__(self, train: Utterances, validation: Utterances) -> None:
        super().__init__(train, validation)
        self.train, self.validation, self.goal = train, validation, Goal.of(train)
        self._test_batcher = lru_cache(maxsize=2)(self.test_batcher)

    @abstractmethod
    def network(self, variant: Variant) -> nn.Module:
        """With a Scaler for each modality in `scalers`, if it reads features."""

    @staticmethod
    @abstractmethod
    def test_batcher(settings: Any, utterances: Utterances) -> Any:
        """With no labels, and only what the model reads at test time."""

    def steps(self, settings: Any, letter: str) -> Steps:
        return Steps.of(self.train, MODALITIES[letter], getattr(settings, "vectors", None))

    def widths(self, settings: Any, letters: str) -> dict[str, int]:
        return {letter: self.steps(settings, letter).table.shape[1] for letter in letters}

    def build(self, variant: Variant) -> nn.Module:
        if variant.architecture is WordBag:
            return WordBag(self.goal.width, variant.settings)
        return self.network(variant)

    def seeded_model(self, variant: Variant, seed: int) -> nn.Module:
        model: Any = super().seeded_model(variant, seed)
        for letter, scaler in getattr(model, "scalers", {}).items():
            if letter != "t":  # word vectors are used as they come
                assert isinstance(scaler, Scaler)
                scaler.fit(self.steps(variant.settings, letter).table)
        return model

    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        model = WordBag(self.goal.width, variant.settings)
        model.solve(self.train, self.goal.targets(self.train))
        return model

    def predict(self, model: nn.Module, examples: Utterances) -> np.ndarray:
        return answer(model, self.goal, examples, self._test_batcher, self.is_reduced)

    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        return self.goal.validation(self.validation, outputs, "accuracy")

    def extras(self, variant: Variant) -> dict[str, Any]:
        return {"goal": asdict(self.goal)}
