"""One look for progress bars: plain text, which works in terminals, Jupyter and Colab alike."""

from typing import Any

from tqdm import tqdm

_look: dict[str, Any] = {"leave": False, "delay": 1, "mininterval": 0.5}


def progress_bar(description: str, total: int | None, **options: Any) -> tqdm:
    """A bar that shows only for work of over a second, and clears itself."""
    return tqdm(desc=description, total=total, **_look, **options)


def hide() -> None:
    """In a worker, whose bars would cut into each other's."""
    _look["disable"] = True
