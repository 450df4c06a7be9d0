"""The one training loop. It is given training data and a way to validate, never the test split."""

import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from msa_lib.errors import TrainingError
from msa_lib.files import replacing
from msa_lib.progress import progress_bar
from msa_lib.training import averaging
from msa_lib.training.batching import Batcher, shuffled_batches
from msa_lib.training.device import autocast, reduced_precision, to_device
from msa_lib.training.optimiser import Optimiser
from msa_lib.training.recipe import Recipe

Validate = Callable[[Any], dict[str, float]]  # a model's metrics; the highest "score" is kept

CHECK_INTERVAL = 50  # steps between looks at the loss, each of which waits for the device
# A large checkpoint is slow to write, so epochs are skipped to keep that a small share of the time.
LARGE_CHECKPOINT_BYTES = 5_000_000
CHECKPOINT_SHARE = 0.02


def epoch_file(folder: Path, epoch: int) -> Path:
    return folder / f"epoch-{epoch}.pt"


@dataclass
class History:
    epochs: list[dict[str, float]] = field(default_factory=list)  # loss and validation metrics
    seconds: float = 0.0

    @property
    def best_epoch(self) -> int:
        """Counted from 1. The earliest wins a tie."""
        return 1 + int(np.argmax([epoch["score"] for epoch in self.epochs]))

    @property
    def best(self) -> dict[str, float]:
        return self.epochs[self.best_epoch - 1]

    def is_finished(self, recipe: Recipe) -> bool:
        done = len(self.epochs)
        return done >= recipe.epochs or (done > 0 and done - self.best_epoch >= recipe.patience)


class Trainer:
    """A model, whose `loss(batch)` is a mean over examples, with all that changes as it trains."""

    def __init__(self, model: nn.Module, recipe: Recipe, device: torch.device) -> None:
        self.model: Any = model.to(device)
        self.recipe, self.device = recipe, device
        self.optimiser = Optimiser(model, recipe)
        self.precision = reduced_precision(device) if recipe.mixed_precision else None
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.precision == torch.float16)
        self.average = averaging.MovingAverage(model, recipe.average) if recipe.average else None
        self.scored = self.average.model if self.average else model
        self.history = History()
        self.best_weights: dict[str, Tensor] = {}
        self._next_checkpoint = 0.0

    def fit(
        self,
        examples: Batcher,
        validate: Validate,
        seed: int = 0,
        checkpoint: Path | None = None,
        name: str = "training",
        keep_epochs_in: Path | None = None,
    ) -> History:
        """Train until validation stops improving, and leave the best weights in the model.

        With `checkpoint`, a run that was killed goes on from its last saved epoch. With
        `keep_epochs_in`, each epoch's weights are left in that folder, as `epoch_file` names them.
        """
        if checkpoint and checkpoint.exists():
            self._restore(checkpoint)
        history = self.history
        started = time.perf_counter() - history.seconds
        try:
            while not history.is_finished(self.recipe):
                loss = self.train_epoch(examples, seed, len(history.epochs), name)
                with torch.no_grad(), autocast(self.device, self.precision):
                    history.epochs.append({"loss": loss, **validate(self.scored.eval())})
                self._require_finite(history.epochs[-1]["score"], "validation score")
                if history.best_epoch == len(history.epochs):
                    weights = self.scored.state_dict().items()
                    self.best_weights = {key: value.to("cpu", copy=True) for key, value in weights}
                if keep_epochs_in:
                    with replacing(epoch_file(keep_epochs_in, len(history.epochs))) as partial:
                        torch.save(self.scored.state_dict(), partial)
                history.seconds = time.perf_counter() - started
                if checkpoint and time.perf_counter() >= self._next_checkpoint:
                    self._save(checkpoint)
        except (RuntimeError, MemoryError) as error:
            # Only CUDA has an error type for this; the CPU and MPS say it in words.
            words = ("out of memory", "can't allocate memory")
            if isinstance(error, MemoryError) or any(word in str(error) for word in words):
                raise TrainingError(
                    f"Out of memory on {self.device} at batch size {self.recipe.batch_size}. Halve "
                    "the recipe's `batch_size` and double `accumulate`, or use a smaller model."
                ) from error
            raise
        self.model.load_state_dict(self.best_weights)
        self.model.eval()
        return history

    def train_epoch(self, examples: Batcher, seed: int, epoch: int, name: str = "") -> float:
        """One pass over the examples. Returns their mean loss."""
        recipe = self.recipe
        # Chance depends on the seed and the epoch alone, so a checkpoint needs no random state.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(rng.integers(2**63)))
        batches = shuffled_batches(len(examples), recipe.batch_size, rng, examples.lengths)
        n_steps = math.ceil(len(batches) / recipe.accumulate)
        total = torch.zeros((), device=self.device)
        self.model.train()
        with progress_bar(f"{name}, epoch {epoch + 1}", n_steps) as bar:
            for step in range(1, n_steps + 1):
                group = batches[(step - 1) * recipe.accumulate : step * recipe.accumulate]
                size = sum(map(len, group))
                for indices in group:
                    with autocast(self.device, self.precision):
                        loss = self.model.loss(to_device(examples.batch(indices), self.device))
                    self.scaler.scale(loss * (len(indices) / size)).backward()
                    total.add_(loss.detach(), alpha=len(indices))
                progress = (epoch + (step - 0.5) / n_steps) / recipe.epochs
                self.optimiser.rate_factor = recipe.rate_factor(progress)
                self.scaler.unscale_(self.optimiser)  # before clipping
                self.scaler.step(self.optimiser)
                self.scaler.update()
                self.optimiser.zero_grad()
                if self.average and (step % averaging.INTERVAL == 0 or step == n_steps):
                    self.average.update(epoch * n_steps + step, (step - 1) % averaging.INTERVAL + 1)
                if step % CHECK_INTERVAL == 0 or step == n_steps:
                    self._require_finite(total.item(), f"loss in epoch {epoch + 1}")
                bar.update()
        return total.item() / len(examples)

    def _require_finite(self, value: float, what: str) -> None:
        if not math.isfinite(value):
            raise TrainingError(
                f"The {what} is {value}. Lower the recipe's learning rates, set `clip`"
                f"{', turn `mixed_precision` off' if self.precision else ''}, "
                "or look for values in the data that are not finite."
            )

    def _parts(self) -> dict[str, Any]:
        parts = {"model": self.model, "optimiser": self.optimiser, "scaler": self.scaler}
        return parts | ({"average": self.average.model} if self.average else {})

    def _save(self, path: Path) -> None:
        started = time.perf_counter()
        state = {name: part.state_dict() for name, part in self._parts().items()}
        with replacing(path) as partial:
            torch.save(
                state | {"best": self.best_weights, "history": asdict(self.history)}, partial
            )
        if path.stat().st_size > LARGE_CHECKPOINT_BYTES:
            self._next_checkpoint = started + (time.perf_counter() - started) / CHECKPOINT_SHARE

    def _restore(self, path: Path) -> None:
        state = torch.load(path, map_location="cpu", weights_only=True)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.best_weights, self.history = state["best"], History(**state["history"])
