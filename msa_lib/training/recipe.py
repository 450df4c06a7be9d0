"""How a model is trained."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from msa_lib.errors import SettingError

# A small data set has few steps to an epoch, so on a user's data a recipe's limits are raised.
PATIENCE_STEPS = 200
MAX_PATIENCE_SPANS = 30
SCHEDULE_STEPS = 100
MAX_SCHEDULE_EPOCHS = 20


@dataclass(frozen=True)
class Recipe:
    optimiser: Literal["adamw", "adagrad", "rmsprop"] = "adamw"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0  # an L2 penalty for AdaGrad; decoupled for the others
    # Exceptions to the two above, by module or parameter name.
    learning_rates: Mapping[str, float] = field(default_factory=dict)
    weight_decays: Mapping[str, float] = field(default_factory=dict)
    batch_size: int = 32
    accumulate: int = 1  # batches to a step
    clip: float | None = 1.0  # the largest gradient norm
    average: float | None = None  # decay per step of the moving average that is scored and kept
    epochs: int = 20  # at most
    patience: int = 3  # epochs without a better validation score before stopping
    mixed_precision: bool = False  # 16-bit products, on hardware that gains from them

    def __post_init__(self) -> None:
        if self.optimiser not in ("adamw", "adagrad", "rmsprop"):
            raise SettingError(
                f"optimiser must be adamw, adagrad or rmsprop, not {self.optimiser!r}."
            )
        for name in ("batch_size", "accumulate", "epochs", "patience"):
            if getattr(self, name) < 1:
                raise SettingError(f"{name} must be at least 1, not {getattr(self, name)}.")
        if self.average is not None and not 0 < self.average < 1:
            raise SettingError(f"average must be between 0 and 1, not {self.average}.")

    def rate_factor(self, progress: float) -> float:
        """What the learning rates are multiplied by, `progress` of the way through `epochs`."""
        return 1.0

    def stretched_for(self, n_examples: int) -> Self:
        """Patient for enough steps, however few an epoch has."""
        patience = max(self.patience, self._epochs_in(PATIENCE_STEPS, n_examples))
        return replace(self, patience=patience, epochs=patience * MAX_PATIENCE_SPANS)

    def _epochs_in(self, steps: int, n_examples: int) -> int:
        return math.ceil(steps / math.ceil(n_examples / self.batch_size))


@dataclass(frozen=True)
class ScheduledRecipe(Recipe):
    """The learning rates rise from zero, then fall in a straight line to zero at `epochs`."""

    warmup: float = 0.1  # the share of the steps spent rising

    def rate_factor(self, progress: float) -> float:
        return (
            progress / self.warmup if progress < self.warmup else (1 - progress) / (1 - self.warmup)
        )

    def stretched_for(self, n_examples: int) -> Self:
        needed = min(self._epochs_in(SCHEDULE_STEPS, n_examples), MAX_SCHEDULE_EPOCHS)
        epochs = max(self.epochs, needed)
        return replace(self, epochs=epochs, patience=epochs)


def fine_tuning(rate: float, epochs: int, batch_size: int, head_rate: float = 1e-3) -> Recipe:
    """`rate` is for the model's `encoder`, and `head_rate` for what starts from nothing."""
    return ScheduledRecipe(
        learning_rate=head_rate,
        learning_rates={"encoder": rate},
        weight_decay=0.01,
        batch_size=batch_size,
        epochs=epochs,
        patience=epochs,  # the schedule is run to its end
        mixed_precision=True,
    )
