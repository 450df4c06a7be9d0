"""Models and training helpers for a book that re-runs and tests sentiment papers."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from msa_lib.errors import MsaError

if TYPE_CHECKING:
    from pathlib import Path

    from msa_lib.papers.paper import Predictor

__all__ = ["MsaError", "load"]

IMPORTED_AT = time.time()  # a source file newer than this may differ from the code in memory


def load(folder: str | Path, device: str = "cpu") -> Predictor:
    """Open a saved model. Its `predict` gives a table with one row for each input."""
    from msa_lib.papers.paper import load_predictor  # torch is slow to import

    return load_predictor(folder, device)
