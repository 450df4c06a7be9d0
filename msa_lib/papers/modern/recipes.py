"""The chapter's one family of recipe, as a function of what is tuned."""

from dataclasses import replace
from typing import Any

from msa_lib.models.modern.modern import Modern, ModernSettings
from msa_lib.training.recipe import fine_tuning
from msa_lib.training.task import Variant


def fine_tuned(
    *,
    rate: float = 5e-5,
    epochs: int = 3,
    batch_size: int = 32,
    average: float | None = None,
    **settings: Any,
) -> Variant:
    """A batch is that many passages, with all their targets."""
    recipe = replace(fine_tuning(rate, epochs, batch_size), average=average)
    return Variant(Modern, ModernSettings(**settings), recipe)
