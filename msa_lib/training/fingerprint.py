"""Naming a fit by all that it depends on, so that a stale one is never reused."""

import ast
import hashlib
import inspect
import json
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import torch

import msa_lib
from msa_lib.files import PACKAGE
from msa_lib.training.device import reduced_precision
from msa_lib.training.recipe import Recipe
from msa_lib.training.task import Task, Variant

LIBRARIES = ("torch", "numpy", "scipy", "scikit-learn", "transformers")


def code_key(classes: Sequence[type], *modules: str) -> str | None:
    """A checksum of the source behind these classes and modules, and of the libraries under it.

    None where the code that would run is not the code on disk, so that nothing may be cached.
    """
    if not all(map(_is_library_code, classes)):
        return None
    files = _imported_files(frozenset([*modules, *(cls.__module__ for cls in classes)]))
    if any(file.stat().st_mtime > msa_lib.IMPORTED_AT for file in files):
        return None
    versions = [version(name) for name in LIBRARIES]
    return _checksum([versions, [file.read_text(encoding="utf-8") for file in files]])


def code_of(task: Task, variant: Variant) -> str | None:
    parts = variant.architecture, type(variant.settings), type(variant.recipe or Recipe())
    return code_key([type(task), *parts], "msa_lib.training.grid")


def fit_key(task: Task, variant: Variant, seed: int, device: torch.device) -> str | None:
    code = code_of(task, variant)
    mixed = variant.recipe is not None and variant.recipe.mixed_precision
    data = [*task.fingerprint, *task.other_inputs(variant)]
    hardware = [device.type, str(reduced_precision(device)) if mixed else None]
    return code and _checksum([code, data, variant.describe(), seed, hardware])


def _checksum(parts: object) -> str:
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
