"""What each paper's module offers as `PAPER`, and opening a saved model through it."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from msa_lib.data import english_files
from msa_lib.errors import FormatError, SettingError
from msa_lib.evaluation.verdicts import Claim
from msa_lib.papers.predictor import Predictor, Saved
from msa_lib.training.device import choose_device
from msa_lib.training.saved import read_description, read_weights
from msa_lib.training.task import Variant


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
    predictor: Callable[[Saved], Predictor]
    tailor: Callable[[Variant, str], Variant] = lambda variant, dataset: variant
    controls: tuple[Claim, ...] = ()  # questions of our own, judged like the claims
    auto_device: str = "auto"  # "cpu" where that was measured to beat a GPU

    def variants_for(self, dataset: str) -> dict[str, Variant]:
        """The variants, with whatever this data set changes in them."""
        return {name: self.tailor(variant, dataset) for name, variant in self.variants.items()}


def load_predictor(folder: str | Path, device: str, precision: str) -> Predictor:
    if precision not in ("auto", "float32"):
        raise SettingError(f"precision must be auto or float32, not {precision!r}.")
    folder = Path(folder).expanduser().absolute()
    description = read_description(folder)
    chapter = description.get("chapter")
    # A name in a file only ever selects among the library's own modules.
    if chapter not in [module.name for module in pkgutil.iter_modules([Path(__file__).parent])]:
        raise FormatError(f"{folder} is from a chapter that this release lacks: {chapter!r}.")
    weights, target = read_weights(folder, description), choose_device(device)
    english_files.offer(folder)
    try:
        paper: Paper = importlib.import_module(f"msa_lib.papers.{chapter}").PAPER
        return paper.predictor(Saved(folder, description, weights, target, precision == "auto"))
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise FormatError(f"{folder}: model.json does not fit the weights ({error}).") from error
