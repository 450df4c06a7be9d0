"""One look for progress bars: plain text, which works in terminals, Jupyter and Colab alike."""

from typing import Any

from tqdm import tqdm


def progress_bar(description: str, total: int | None, **options: Any) -> tqdm:
    """A bar that shows only for work of over a second, and clears itself."""
    return tqdm(desc=description, total=total, leave=False, delay=1, mininterval=0.5, **options)
