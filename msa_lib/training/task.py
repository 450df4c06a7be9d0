"""What a paper tells the library: its variants, and how to build, validate and predict them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn

from msa_lib.data.splits import Examples
from msa_lib.training.batching import Batcher
from msa_lib.training.recipe import Recipe


@dataclass(frozen=True)
class Variant:
    """One row of a results table."""

    architecture: type[nn.Module]
    settings: Any  # the architecture's dataclass
    recipe: Recipe | None = None  # None for a model that is solved, not trained by the loop

    @property
    def involves_chance(self) -> bool:
        """Whether seeds differ. A solved model's can, if it stands on trained parts."""
        return self.recipe is not None or getattr(self.settings, "has_trained_parts", False)

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=replace(self.settings, **changes))

    def with_recipe(self, **changes: Any) -> Self:
        return replace(self, recipe=replace(self.recipe, **changes)) if self.recipe else self

    def describe(self) -> dict[str, Any]:
        return {
            "architecture": self.architecture.__name__,
            "model": asdict(self.settings),
            "recipe": asdict(self.recipe) if self.recipe else None,
        }


class Lesson(NamedTuple):
    """What the loop is given for one fit."""

    network: nn.Module
    examples: Batcher
    validate: Callable[[nn.Module], dict[str, float]]
    finish: Callable[[nn.Module], nn.Module] = lambda network: network  # gives the whole model


class Task(ABC):
    """Holds the training and validation splits. It never sees the test split before `predict`."""

    chapter: str
    device: torch.device  # for any fits that it makes itself
    _again: Callable[[], "Task"]

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        task = super().__new__(cls)
        task._again = partial(cls, *arguments, **options)
        return task

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to a worker as its arguments, without all that it has worked out from them."""
        return self._again, ()

    def __init__(self, train: Examples, validation: Examples) -> None:
        self.fingerprint = [train.fingerprint(), validation.fingerprint()]
        self._validation = validation

    @abstractmethod
    def build(self, variant: Variant) -> nn.Module:
        """A model that has not been trained."""

    @abstractmethod
    def solve(self, variant: Variant, seed: int = 0) -> nn.Module:
        """The fitted model of a variant that has no recipe."""

    def batcher(self, variant: Variant) -> Batcher:
        """The training examples. A task that trains its models in parts overrides `lesson`."""
        raise NotImplementedError

    def lesson(self, variant: Variant, seed: int) -> Lesson:
        return Lesson(self.seeded_model(variant, seed), self.batcher(variant), self.validate)

    @abstractmethod
    def validation_metrics(self, outputs: np.ndarray) -> dict[str, float]:
        """Of what `predict` gave for that split. The one to maximise is under "score"."""

    @abstractmethod
    def predict(self, model: nn.Module, examples: Any) -> np.ndarray:
        """The model's output for every scored item."""

    @abstractmethod
    def extras(self, variant: Variant) -> dict[str, Any]:
        """What a saved model needs besides its variant and weights: vocabulary, labels, scalers."""

    def other_inputs(self, variant: Variant) -> list[str]:
        """Checksums of what a fit reads besides its splits, such as pretrained weights."""
        return []

    def carry(self, variant: Variant, folder: Path) -> None:
        """Put in a saved model's folder the files that it reads, such as word vectors."""
        return

    def validate(self, model: nn.Module) -> dict[str, float]:
        return self.judged(self.predict(model, self._validation))

    def judged(self, outputs: np.ndarray) -> dict[str, float]:
        return self.validation_metrics(outputs) if np.isfinite(outputs).all() else {"score": np.nan}

    def seeded_model(self, variant: Variant, seed: int) -> nn.Module:
        torch.manual_seed(seed)
        return self.build(variant)
