"""Fitting variants times seeds. Finished fits and checkpoints are cached, so a grid can go on."""

import tempfile
import time
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from torch import nn

from msa_lib.data.splits import Examples
from msa_lib.errors import TrainingError
from msa_lib.files import cache_folder, replacing
from msa_lib.training.fingerprint import fit_key
from msa_lib.training.loop import History, Trainer, epoch_file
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

    def outputs_by_epoch(self, examples: Examples) -> np.ndarray:
        """(epochs, ...) for the examples that `fit_grid` was given as `hindsight`."""
        return np.load(_outputs_file(self.folder, examples), allow_pickle=False)

    def save(self, folder: Path, table: Mapping[str, Any] | None = None) -> None:
        """A folder that `msa_lib.load` opens. `table` is the training data's `Splits.table`."""
        naming = {"name": self.name, "seed": self.seed, "table": table or {}}
        self.task.carry(self.variant, Path(folder))
        save_model(Path(folder), self.model(), naming | read_description(self.folder))


def fit_grid(
    task: Task,
    variants: Mapping[str, Variant],
    seeds: int | Mapping[str, int],
    device: torch.device,
    hindsight: Mapping[str, Examples] | None = None,
) -> list[Fit]:
    """A variant that involves no chance is fitted once.

    For each variant named in `hindsight`, every epoch's weights predict those examples, once the
    fit is over and its epoch chosen. See `Fit.outputs_by_epoch`.
    """
    counts = dict.fromkeys(variants, seeds) if isinstance(seeds, int) else seeds
    return [
        fit_one(task, name, variant, seed, device, (hindsight or {}).get(name))
        for name, variant in variants.items()
        for seed in range(counts[name] if variant.involves_chance else 1)
    ]


def fit_one(
    task: Task,
    name: str,
    variant: Variant,
    seed: int,
    device: torch.device,
    hindsight: Examples | None = None,
) -> Fit:
    key = fit_key(task, variant, seed, device)
    folder = cache_folder() / "fits" / key if key else Path(_scratch().name) / uuid.uuid4().hex
    folder.mkdir(parents=True, exist_ok=True)
    needed = [folder / DESCRIPTION, *([_outputs_file(folder, hindsight)] if hindsight else [])]
    checkpoint, label = folder / "checkpoint.pt", f"{name}, seed {seed}"
    with FileLock(folder / ".fitting"):  # a second process waits, then finds the fit done
        if not all(path.exists() for path in needed):
            if hindsight and not epoch_file(folder, 1).exists():
                checkpoint.unlink(missing_ok=True)  # of a run that kept no epochs
            keep = folder if hindsight or epoch_file(folder, 1).exists() else None
            model, history = _fit(task, label, variant, seed, device, checkpoint, keep)
            description = {"chapter": task.chapter, **variant.describe(), **task.extras(variant)}
            save_model(folder, model, description | {"history": asdict(history)})
            if hindsight:
                _predict_each_epoch(task, model, hindsight, folder, len(history.epochs))
        for leftover in [*folder.glob("*.pt"), *folder.glob(".*.partial*")]:
            leftover.unlink()
    history = History(**read_description(folder)["history"])
    return Fit(name, seed, variant, history, task, folder, device)


def _fit(
    task: Task,
    label: str,
    variant: Variant,
    seed: int,
    device: torch.device,
    checkpoint: Path,
    keep: Path | None,
) -> tuple[nn.Module, History]:
    if variant.recipe is None:
        started = time.perf_counter()
        model = task.solve(variant, seed)
        return model, History([task.validate(model)], time.perf_counter() - started)
    lesson = task.lesson(variant, seed)
    trainer = Trainer(lesson.network, variant.recipe, device)
    try:
        history = trainer.fit(lesson.examples, lesson.validate, seed, checkpoint, label, keep)
    except TrainingError as error:
        raise TrainingError(f"{label}: {error}") from error
    return lesson.finish(trainer.model), history


def _predict_each_epoch(
    task: Task, model: nn.Module, examples: Examples, folder: Path, epochs: int
) -> None:
    outputs = []
    for epoch in range(1, epochs + 1):
        model.load_state_dict(torch.load(epoch_file(folder, epoch), "cpu", weights_only=True))
        outputs.append(task.predict(model, examples))
    with replacing(_outputs_file(folder, examples)) as partial:
        np.save(partial, np.stack(outputs))


def _outputs_file(folder: Path, examples: Examples) -> Path:
    return folder / f"by-epoch-{examples.fingerprint()[:16]}.npy"


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """Holds the fits that may not be cached, until the process ends."""
    return tempfile.TemporaryDirectory()
