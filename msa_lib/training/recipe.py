"""How a model is trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from msa_lib.errors import SettingError


@dataclass(frozen=True)
class Recipe:
    optimiser: Literal["adamw", "adagrad"] = "adamw"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0  # decoupled for AdamW; an L2 penalty for AdaGrad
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
        if self.optimiser not in ("adamw", "adagrad"):
            raise SettingError(f"optimiser must be adamw or adagrad, not {self.optimiser!r}.")
        for name in ("batch_size", "accumulate", "epochs", "patience"):
            if getattr(self, name) < 1:
                raise SettingError(f"{name} must be at least 1, not {getattr(self, name)}.")
        if self.average is not None and not 0 < self.average < 1:
            raise SettingError(f"average must be between 0 and 1, not {self.average}.")

    def rate_factor(self, progress: float) -> float:
        """What the learning rates are multiplied by, `progress` of the way through `epochs`."""
        return 1.0


@dataclass(frozen=True)
class ScheduledRecipe(Recipe):
    """The learning rates rise from zero, then fall in a straight line to zero at `epochs`."""

    warmup: float = 0.1  # the share of the steps spent rising

    def rate_factor(self, progress: float) -> float:
        return (
            progress / self.warmup if progress < self.warmup else (1 - progress) / (1 - self.warmup)
        )
