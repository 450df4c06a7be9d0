"""Fitting variants times seeds. Finished fits and checkpoints are cached, so a grid can go on."""

import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from filelock import FileLock
from torch import nn

from msa_lib.data.splits import Examples
from msa_lib.errors import TrainingError
from msa_lib.files import cache_folder, replacing
from msa_lib.training.fingerprint import code_of, fit_key
from msa_lib.training.loop import History, Trainer, epoch_file
from msa_lib.training.saved import DESCRIPTION, read_description, read_weights, save_model
from msa_lib.training.task import Task, Variant

LOCK = ".fitting"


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


class Job(NamedTuple):
    name: str
    variant: Variant
    seed: int
    hindsight: Examples | None = None

    def folder(self, task: Task, device: torch.device) -> Path:
        key = fit_key(task, self.variant, self.seed, device)
        return fits_folder() / key if key else Path(_scratch().name) / uuid.uuid4().hex

    def is_done_in(self, folder: Path) -> bool:
        has_outputs = not self.hindsight or _outputs_file(folder, self.hindsight).exists()
        return has_outputs and (folder / DESCRIPTION).exists()

    def fit_in(self, folder: Path, task: Task, device: torch.device) -> Fit:
        history = History(**read_description(folder)["history"])
        return Fit(self.name, self.seed, self.variant, history, task, folder, device)


class Pool(Protocol):
    """Other processes, or other machines."""

    @property
    def hardware(self) -> str | None:
        """Where it is not this machine's."""

    def fit(self, task: Task, jobs: Sequence[Job]) -> list[Path]:
        """Each finished fit's folder in this machine's cache."""


def fits_folder() -> Path:
    return cache_folder() / "fits"


def fit_grid(
    task: Task,
    variants: Mapping[str, Variant],
    seeds: int | Mapping[str, int],
    device: torch.device,
    hindsight: Mapping[str, Examples] | None = None,
    pool: Pool | None = None,
) -> list[Fit]:
    """A variant that involves no chance is fitted once.

    For each variant named in `hindsight`, every epoch's weights predict those examples, once the
    fit is over and its epoch chosen. See `Fit.outputs_by_epoch`.

    Code that was written or patched in this process is fitted here, even with a `pool`.
    """
    counts = dict.fromkeys(variants, seeds) if isinstance(seeds, int) else seeds
    jobs = [
        Job(name, variant, seed, (hindsight or {}).get(name))
        for name, variant in variants.items()
        for seed in range(counts[name] if variant.involves_chance else 1)
    ]
    sent = [k for k, job in enumerate(jobs) if pool and code_of(task, job.variant)]
    folders = pool.fit(task, [jobs[k] for k in sent]) if pool and sent else []
    found = {k: jobs[k].fit_in(at, task, device) for k, at in zip(sent, folders, strict=True)}
    return [
        found.get(k) or fit_one(task, job.name, job.variant, job.seed, device, job.hindsight)
        for k, job in enumerate(jobs)
    ]


def fit_one(
    task: Task,
    name: str,
    variant: Variant,
    seed: int,
    device: torch.device,
    hindsight: Examples | None = None,
) -> Fit:
    job = Job(name, variant, seed, hindsight)
    folder = job.folder(task, device)
    folder.mkdir(parents=True, exist_ok=True)
    checkpoint, label = folder / "checkpoint.pt", f"{name}, seed {seed}"
    with FileLock(folder / LOCK):  # a second process waits, then finds the fit done
        if not job.is_done_in(folder):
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
    return job.fit_in(folder, task, device)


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
