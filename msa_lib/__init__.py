"""Models and training helpers for a book that re-runs and tests sentiment papers."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, Any

from msa_lib.errors import MsaError

if TYPE_CHECKING:
    from pathlib import Path

    from msa_lib.papers.predictor import Predictor

__all__ = ["MsaError", "load", "run"]

IMPORTED_AT = time.time()  # a source file newer than this may differ from the code in memory

# On Linux, torch then asks for large tensors in huge pages. Otherwise a third of fine-tuning on a
# CPU goes on page faults. It reads this when it first allocates.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
# oneDNN keeps a kernel for each of the last 1,024 shapes, and unpadded batches keep making more.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "128")
os.environ.setdefault("LRU_CACHE_CAPACITY", "128")


def load(folder: str | Path, device: str = "cpu", precision: str = "auto") -> Predictor:
    """Open a saved model. Its `predict` gives a table with one row for each input.

    With `precision="auto"`, a pretrained encoder multiplies in 16 bits where that is faster, as
    it did in training. `"float32"` turns that off.
    """
    from msa_lib.papers.paper import load_predictor  # torch is slow to import

    return load_predictor(folder, device, precision)


def run(chapter: str, out: str | Path | None = None, **parameters: Any) -> Path:
    """`msa run` from Python, where `dataset` may be a DataFrame. Returns the run's folder."""
    from msa_lib.notebook.execute import run_chapter

    return run_chapter(chapter, parameters, out)
