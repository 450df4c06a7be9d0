"""Naming a fit by all that it depends on, so that a stale one is never reused."""

import ast
import hashlib
import inspect
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path

import torch

import msa_lib
from msa_lib.files import PACKAGE
from msa_lib.training.device import reduced_precision
from msa_lib.training.task import Task, Variant


def fit_key(task: Task, variant: Variant, seed: int, device: torch.device) -> str | None:
    """None where the code that would run is not the code on disk, so nothing may be cached."""
    classes = (type(task), variant.architecture, type(variant.settings))
    if not all(map(_is_library_code, classes)):
        return None
    files = _imported_files(frozenset(["msa_lib.training.grid", *(c.__module__ for c in classes)]))
    if any(file.stat().st_mtime > msa_lib.IMPORTED_AT for file in files):
        return None
    mixed = variant.recipe is not None and variant.recipe.mixed_precision
    parts = {
        "code": [hashlib.sha256(file.read_bytes()).hexdigest() for file in files],
        "versions": [version(name) for name in ("torch", "numpy", "scipy", "scikit-learn")],
        "data": task.fingerprint,
        "variant": variant.describe(),
        "seed": seed,
        "device": [device.type, str(reduced_precision(device)) if mixed else None],
    }
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _is_library_code(cls: type) -> bool:
    """False for a class written in a notebook, or one with a method patched there."""
    own = [base for base in cls.__mro__ if base.__module__.startswith("msa_lib.")]
    methods = [m for base in own for m in vars(base).values() if inspect.isfunction(m)]
    modules = {method.__module__.partition(".")[0] for method in methods if method.__module__}
    return cls in own and modules <= {"msa_lib", "dataclasses"}


@cache
def _imported_files(modules: frozenset[str]) -> list[Path]:
    """The library's files that these modules import, directly or not."""
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        package, *parts = waiting.pop().split(".")
        file = PACKAGE.joinpath(*parts).with_suffix(".py")
        if package != "msa_lib" or file in found or not file.is_file():
            continue
        found.add(file)
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module:
                waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            elif isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
    return sorted(found)
