"""Fitting variants times seeds. Finished fits and checkpoints are cached, so a grid can go on."""

import tempfile
import time
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import torch
from filelock import FileLock
from torch import nn

from msa_lib.errors import TrainingError
from msa_lib.files import cache_folder
from msa_lib.training.fingerprint import fit_key
from msa_lib.training.loop import History, Trainer
from msa_lib.training.saved import DESCRIPTION, read_description, read_weights, save_model
from msa_lib.training.task import Task, Variant


@dataclass(frozen=True)
class Fit:
    """A finished fit. Its weights stay on disk until asked for."""

    name: str
    seed: int
    variant: Variant
    history: History
    task: Task
    folder: Path
    device: torch.device

    def model(self) -> nn.Module:
        model = self.task.build(self.variant)
        model.load_state_dict(read_weights(self.folder, read_description(self.folder)))
        return model.to(self.device).eval()

    def save(self, folder: Path) -> None:
        """A folder that `msa_lib.load` opens."""
        naming = {"name": self.name, "seed": self.seed}
        save_model(folder, self.model(), naming | read_description(self.folder))


def fit_grid(
    task: Task, variants: Mapping[str, Variant], seeds: int, device: torch.device
) -> list[Fit]:
    """A variant without a recipe involves no chance, and is fitted once."""
    return [
        fit_one(task, name, variant, seed, device)
        for name, variant in variants.items()
        for seed in range(seeds if variant.recipe else 1)
    ]


def fit_one(task: Task, name: str, variant: Variant, seed: int, device: torch.device) -> Fit:
    key = fit_key(task, variant, seed, device)
    folder = cache_folder() / "fits" / key if key else Path(_scratch().name) / uuid.uuid4().hex
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint = folder / "checkpoint.pt"
    with FileLock(folder / ".fitting"):  # a second process waits, then finds the fit done
        if not (folder / DESCRIPTION).exists():
            model, history = _fit(task, f"{name}, seed {seed}", variant, seed, device, checkpoint)
            description = {"chapter": task.chapter, **variant.describe(), **task.extras()}
            save_model(folder, model, description | {"history": asdict(history)})
        for leftover in [checkpoint, *folder.glob(".*.partial*")]:
            leftover.unlink(missing_ok=True)
    history = History(**read_description(folder)["history"])
    return Fit(name, seed, variant, history, task, folder, device)


def _fit(
    task: Task, label: str, variant: Variant, seed: int, device: torch.device, checkpoint: Path
) -> tuple[nn.Module, History]:
    if variant.recipe is None:
        started = time.perf_counter()
        model = task.solve(variant)
        return model, History([task.validate(model)], time.perf_counter() - started)
    trainer = Trainer(task.seeded_model(variant, seed), variant.recipe, device)
    try:
        history = trainer.fit(task.batcher(variant), task.validate, seed, checkpoint, label)
    except TrainingError as error:
        raise TrainingError(f"{label}: {error}") from error
    return trainer.model, history


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Holds the fits that may not be cached, until the process ends."""
    return tempfile.TemporaryDirectory()
