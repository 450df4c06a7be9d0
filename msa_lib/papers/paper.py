"""What each paper's module offers as `PAPER`, and opening a saved model through it."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import numpy as np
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


class Plan(NamedTuple):
    """What a run fits unless told otherwise."""

    models: tuple[str, ...]
    seeds: int
    other_seeds: Mapping[str, int] = MappingProxyType({})  # exceptions, by model

    def seeds_of(self, model: str) -> int:
        return self.other_seeds.get(model, self.seeds)


@dataclass(frozen=True)
class Paper:
    chapter: str
    variants: Mapping[str, Variant]
    main: str
    plan: Callable[[str, str], Plan]  # for a data set and a budget
    metrics: tuple[str, ...]  # the columns of its main table
    claims: tuple[Claim, ...]
    predictor: Callable[[dict[str, Any], dict[str, torch.Tensor], torch.device], Predictor]
    tailor: Callable[[Variant, str], Variant] = lambda variant, dataset: variant
    controls: tuple[Claim, ...] = ()  # questions of our own, judged like the claims

    def variants_for(self, dataset: str) -> dict[str, Variant]:
        """The variants, with whatever this data set changes in them."""
        return {name: self.tailor(variant, dataset) for name, variant in self.variants.items()}


def architecture_named(name: str, known: Iterable[type[torch.nn.Module]]) -> type[torch.nn.Module]:
    for architecture in known:
        if architecture.__name__ == name:
            return architecture
    raise FormatError(
        f"The model's class, {name}, is not part of msa_lib. Build it yourself and give its "
        "`load_state_dict` the safetensors file."
    )


def prediction_table(
    inputs: Mapping[str, Any], probabilities: np.ndarray, labels: Sequence[str]
) -> pd.DataFrame:
    """The input's columns, `label`, and a `p_` column for each class."""
    names = [f"p_{label.replace(' ', '_')}" for label in labels]
    answer = {"label": np.take(labels, probabilities.argmax(axis=1))}
    return pd.DataFrame({**inputs, **answer, **dict(zip(names, probabilities.T, strict=True))})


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
