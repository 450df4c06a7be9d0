"""Saved models: safetensors weights and a JSON description, neither of which can hold code."""

import hashlib
import re
from pathlib import Path
from typing import Any

import safetensors.torch
from filelock import FileLock
from torch import Tensor, nn

from msa_lib.errors import FormatError
from msa_lib.files import read_versioned_json, replacing, write_json

FORMAT = 2
DESCRIPTION = "model.json"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")


def _name_for(weights: Path) -> str:
    with weights.open("rb") as file:
        return f"weights-{hashlib.file_digest(file, 'sha256').hexdigest()[:16]}.safetensors"


def save_model(folder: Path, model: nn.Module, description: dict[str, Any]) -> None:
    """Write a model folder.

    The weights are named after their checksum and the description names them, so replacing the
    description switches from the old model to the new in one step.
    """
    folder.mkdir(parents=True, exist_ok=True)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    with FileLock(folder / ".lock"):
        staged = folder / ".staged"
        with replacing(staged) as partial:
            partial.touch()
            mode = partial.stat().st_mode  # safetensors would leave the file private to its owner
            safetensors.torch.save_file(tensors, partial)
            partial.chmod(mode)
        weights = staged.replace(folder / _name_for(staged))
        write_json(folder / DESCRIPTION, description | {"format": FORMAT, "weights": weights.name})
        for old in folder.iterdir():
            if old != weights and _WEIGHTS.fullmatch(old.name):
                old.unlink()


def read_description(folder: Path) -> dict[str, Any]:
    description = read_versioned_json(folder / DESCRIPTION, FORMAT)
    if description["format"] == 1 and "labels" in description:
        description["goal"] = {"labels": description.pop("labels")}
    return description


def read_weights(folder: Path, description: dict[str, Any]) -> dict[str, Tensor]:
    name = str(description.get("weights"))
    path = folder / name
    if not (_WEIGHTS.fullmatch(name) and path.is_file() and _name_for(path) == name):
        raise FormatError(f"{folder}: the weights file {name} is missing or damaged.")
    return safetensors.torch.load_file(path)
