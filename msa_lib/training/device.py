"""Which device to train on, and in what precision."""

import re
from typing import Any

import torch

from msa_lib.errors import SettingError


def choose_device(name: str = "auto") -> torch.device:
    """`auto` is CUDA where there is one, else the CPU. A named device must exist."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise SettingError(f"device must be auto, cpu, cuda, cuda:N or mps, not {name!r}.")
    device = torch.device(name)
    present = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    if (device.index or 0) >= present[device.type]:
        raise SettingError(f"This machine has no device {name!r}. Use `auto` or `cpu`.")
    return device


def reduced_precision(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that this hardware multiplies faster than float32, if there is one."""
    if device.type == "cuda":
        # Asked by generation: a T4 reports bf16 as supported, but only emulates it.
        major, _ = torch.cuda.get_device_capability(device)
        return torch.bfloat16 if major >= 8 else torch.float16 if major == 7 else None
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


def autocast(device: torch.device, precision: torch.dtype | None) -> torch.autocast:
    """Products in `precision`; with None, in float32 even inside another such block."""
    return torch.autocast(device.type, precision, enabled=precision is not None)


def to_device[Batch: tuple](batch: Batch, device: torch.device) -> Batch:
    """Move a named tuple's tensors. To CUDA they go pinned, so the host does not wait."""
    if device.type == "cpu":
        return batch

    def move(field: Any) -> Any:
        if hasattr(field, "_fields"):
            return to_device(field, device)
        if not isinstance(field, torch.Tensor) or not field.is_cpu:
            return field
        if device.type == "cuda":
            return field.pin_memory().to(device, non_blocking=True)
        return field.to(device)

    return type(batch)(*map(move, batch))
