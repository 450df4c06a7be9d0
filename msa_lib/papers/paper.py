"""What each paper's module offers as `PAPER`, and opening a saved model through it."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
import torch

from msa_lib.errors import FormatError
from msa_lib.evaluation.verdicts import Claim
from msa_lib.training.device import choose_device
from msa_lib.training.saved import read_description, read_weights
from msa_lib.training.task import Variant


class Predictor(Protocol):
    def predict(self, inputs: Any, /) -> pd.DataFrame:
        """A row for each input, in order."""

    def predict_file(self, path: Path, /) -> pd.DataFrame: ...


@dataclass(frozen=True)
class Paper:
    chapter: str
    dataset: str  # the paper's own
    variants: Mapping[str, Variant]
    main: str
    quick: tuple[str, ...]  # the variants of a quick run
    full_seeds: int
    metrics: tuple[str, ...]  # the columns of its main table
    published: Mapping[str, tuple[float, ...]]
    claims: tuple[Claim, ...]
    predictor: Callable[[dict[str, Any], dict[str, torch.Tensor], torch.device], Predictor]


def load_predictor(folder: str | Path, device: str) -> Predictor:
    folder = Path(folder).expanduser()
    description = read_description(folder)
    chapter = description.get("chapter")
    # A name in a file only ever selects among the library's own modules.
    if chapter not in [module.name for module in pkgutil.iter_modules([Path(__file__).parent])]:
        raise FormatError(f"{folder} is from a chapter that this release lacks: {chapter!r}.")
    weights, target = read_weights(folder, description), choose_device(device)
    try:
        paper: Paper = importlib.import_module(f"msa_lib.papers.{chapter}").PAPER
        return paper.predictor(description, weights, target)
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise FormatError(f"{folder}: model.json does not fit the weights ({error}).") from error
