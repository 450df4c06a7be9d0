"""AdamW, RMSprop and AdaGrad on torch's fused kernels, updating only the rows that were used."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.adagrad import adagrad
from torch.optim.adamw import adamw

from msa_lib.errors import SettingError
from msa_lib.training.recipe import Recipe


def _covers(prefix: str, name: str) -> bool:
    return f"{name}.".startswith(f"{prefix}.")


def _setting(name: str, exceptions: Mapping[str, float], default: float) -> float:
    matches = [prefix for prefix in exceptions if _covers(prefix, name)]
    return exceptions[max(matches, key=len)] if matches else default


class Optimiser(torch.optim.Optimizer):
    """Clips, then steps.

    torch's fused optimisers refuse sparse gradients. Here the rows that have one are gathered,
    stepped with the dense parameters, and put back; other rows neither move nor decay.
    """

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        parameters = dict(model.named_parameters())
        for prefix in [*recipe.learning_rates, *recipe.weight_decays]:
            if not any(_covers(prefix, name) for name in parameters):
                raise SettingError(f"The recipe names {prefix!r}, which the model does not have.")
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in parameters.items():
            rate = _setting(name, recipe.learning_rates, recipe.learning_rate)
            decay = _setting(name, recipe.weight_decays, recipe.weight_decay)
            groups.setdefault((rate, decay), []).append(parameter)
        super().__init__(
            [
                {"params": p, "lr": rate, "weight_decay": decay}
                for (rate, decay), p in groups.items()
            ],
            defaults={"fused": True},  # a restored step count then goes to its parameter's device
        )
        self.clip, self.is_adam = recipe.clip, recipe.optimiser != "adagrad"
        # RMSprop, corrected for its start at zero, is Adam with no momentum.
        self.betas = (0.0, 0.9) if recipe.optimiser == "rmsprop" else (0.9, 0.999)
        self.rate_factor = 1.0
        # Tells GradScaler to hand over `found_inf` instead of waiting for the device to read it.
        self._step_supports_amp_scaling = self.is_adam

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter.grad = None

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        work = [
            [self._gather(p) for p in g["params"] if p.grad is not None] for g in self.param_groups
        ]
        if self.clip is not None:
            gradients = [item.gradient for items in work for item in items]
            norms = torch._foreach_norm([item.each_row_once for items in work for item in items])
            norm = torch.linalg.vector_norm(torch.stack(norms))
            torch._foreach_mul_(gradients, (self.clip / (norm + 1e-6)).clamp_(max=1))
        for group, items in zip(self.param_groups, work, strict=True):
            if items:
                self._update(items, group["lr"] * self.rate_factor, group["weight_decay"])
            for item in items:
                item.put_back()

    def _gather(self, parameter: Tensor) -> "_Rows":
        state = self.state[parameter]
        if not state:
            state["step"] = parameter.new_zeros((), dtype=torch.float32)
            state["squares"] = torch.zeros_like(parameter)
            if self.is_adam:
                state["mean"] = torch.zeros_like(parameter)
        moments = [state["squares"], state["mean"]] if self.is_adam else [state["squares"]]
        return _Rows(parameter, moments, state["step"])

    def _update(self, items: list["_Rows"], rate: float, decay: float) -> None:
        values, squares, *means = map(list, zip(*(item.tensors for item in items), strict=True))
        gradients, steps = [item.gradient for item in items], [item.step for item in items]
        shared: dict[str, Any] = {"lr": rate, "weight_decay": decay, "eps": 1e-8, "maximize": False}
        if self.is_adam:
            adamw(
                values, gradients, means[0], squares, [], steps,
                fused=True, found_inf=getattr(self, "found_inf", None),
                amsgrad=False, beta1=self.betas[0], beta2=self.betas[1], **shared,
            )  # fmt: skip
        else:
            # Not every supported torch fuses AdaGrad off the CPU. Without `lr_decay` it has no use
            # for the step count, so counts on the host spare a wait for the device.
            counts = [torch.zeros(()) for _ in steps]
            adagrad(
                values, gradients, squares, counts, fused=values[0].is_cpu, lr_decay=0, **shared
            )


def _distinct_rows(gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    summed = gradient.coalesce()
    return summed.indices()[0], summed.values(), summed.values()


def _repeated_rows(gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Counting the distinct rows would wait for a GPU. Each repeat gets the same update instead."""
    rows, values = gradient._indices()[0], gradient._values()
    summed = values.new_zeros(gradient.shape).index_add_(0, rows, values)
    return rows, summed[rows], summed


class _Rows:
    """A parameter and its moments: whole, or just the rows of a sparse gradient."""

    def __init__(self, parameter: Tensor, moments: list[Tensor], step: Tensor) -> None:
        assert parameter.grad is not None
        self.whole = self.tensors = [parameter, *moments]
        self.gradient = self.each_row_once = parameter.grad
        self.step = step
        self.rows: Tensor | None = None
        if self.gradient.is_sparse:
            summed = _distinct_rows if parameter.is_cpu else _repeated_rows
            self.rows, self.gradient, self.each_row_once = summed(self.gradient)
            self.tensors = [tensor.index_select(0, self.rows) for tensor in self.whole]

    def put_back(self) -> None:
        if self.rows is not None:
            for whole, part in zip(self.whole, self.tensors, strict=True):
                whole.index_copy_(0, self.rows, part)
