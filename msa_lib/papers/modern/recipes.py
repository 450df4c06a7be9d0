"""The chapter's one family of recipe, as a function of what is tuned."""

from typing import Any

from msa_lib.models.modern.modern import Modern, ModernSettings
from msa_lib.training.recipe import ScheduledRecipe
from msa_lib.training.task import Variant


def fine_tuned(
    *,
    rate: float = 1e-4,
    epochs: int = 3,
    batch_size: int = 32,
    average: float | None = None,
    **settings: Any,
) -> Variant:
    """A batch is that many passages, with all their targets."""
    recipe = ScheduledRecipe(
        learning_rate=1e-3,  # for the head, which starts from nothing
        learning_rates={"encoder": rate},
        weight_decay=0.01,
        batch_size=batch_size,
        average=average,
        epochs=epochs,
        patience=epochs,
        mixed_precision=True,
    )
    return Variant(Modern, ModernSettings(**settings), recipe)
