"""Checking a chapter's parameters. papermill lets misspelt names and wrong types through."""

import time
import uuid
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from msa_lib.errors import SettingError


def as_bool(name: str, value: object) -> bool:
    words = {"true": True, "yes": True, "on": True, "1": True}
    words |= {"false": False, "no": False, "off": False, "0": False}
    if str(value).lower() not in words:
        raise SettingError(f"{name} must be true or false, not {value!r}.")
    return words[str(value).lower()]


def as_count(name: str, value: object) -> int:
    least = 0 if name == "context" else 1
    if not str(value).isdecimal() or int(str(value)) < least:
        raise SettingError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(str(value))


def as_choices(name: str, value: object, choices: Collection[str]) -> list[str]:
    """Some of `choices`, separated by commas, or `all`."""
    chosen = list(dict.fromkeys(part.strip().lower() for part in str(value).split(",")))
    if chosen == ["all"]:
        return list(choices)
    if unknown := [part for part in chosen if part not in choices]:
        raise SettingError(
            f"{name} has no {unknown[0]!r}. Choose `all`, or from: {', '.join(choices)}."
        )
    return chosen


def _as_text(name: str, value: object) -> str:
    """Python may give `columns` as a mapping, and `models` as a list."""
    if isinstance(value, Mapping):
        value = [f"{ours}={theirs}" for ours, theirs in value.items()]
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


def typed_parameters(notebook: Path, given: Iterable[tuple[str, object]]) -> dict[str, object]:
    """Convert command-line values to the types in the notebook's parameters cell."""
    from papermill import inspect_notebook

    declared = inspect_notebook(str(notebook))
    convert = {"bool": as_bool, "int": as_count, "str": _as_text}
    parameters = {}
    for name, value in given:
        if name not in declared:
            raise SettingError(f"No parameter {name!r}. This chapter has: {', '.join(declared)}.")
        if value is not None:
            parameters[name] = convert[declared[name]["inferred_type_name"]](name, value)
    return parameters


def output_folder(chapter: str, given: object = None) -> Path:
    """By default a new folder, so that no run overwrites another."""
    fresh = f"runs/{chapter}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    folder = Path(str(given or fresh)).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SettingError(f"Cannot write to {folder}: {error.strerror}.") from error
    return folder
