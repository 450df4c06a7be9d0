"""Records: what a run measured, and what it ran on."""

import math
import os
import platform
import subprocess
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from msa_lib.evaluation.intervals import estimate
from msa_lib.evaluation.verdicts import Scores
from msa_lib.files import BOOK, PACKAGE, read_versioned_json, replacing, write_json

FORMAT = 1
SPEED = BOOK / "results" / "speed.json"  # what `make bench` measured
TRIALS = BOOK / "results" / "modern-trials.json"  # the log of `tuning/modern.py`
Record = dict[str, Any]
Answers = Mapping[tuple[str, int], Mapping[str, np.ndarray]]  # (model, seed) -> test predictions


def record_path(chapter: str, dataset: str) -> Path:
    return BOOK / "results" / chapter / f"{dataset}.json"


def answers_path(record: Path) -> Path:
    return record.with_suffix(".predictions.npz")


def load_record(chapter: str, dataset: str) -> Record:
    """One of the book's own records. It needs no data."""
    return read_record(record_path(chapter, dataset))


def load_records(chapter: str) -> dict[str, Record]:
    """All of a chapter's, by data set."""
    paths = sorted(record_path(chapter, "*").parent.glob("*.json"))
    return {path.stem: read_record(path) for path in paths}


def read_record(path: Path) -> Record:
    return read_versioned_json(path, FORMAT)


def write_record(path: Path, record: Record, answers: Answers) -> None:
    arrays: dict[str, Any] = {
        f"{model}/{seed}/{name}": array
        for (model, seed), fit in answers.items()
        for name, array in fit.items()
    }
    with replacing(answers_path(path)) as partial:
        np.savez_compressed(partial, **arrays)
    write_json(path, record)


def read_answers(record: Path) -> Answers:
    """The test predictions beside a record. With the data, they give its verdicts again."""
    answers: dict[tuple[str, int], dict[str, np.ndarray]] = {}
    with np.load(answers_path(record), allow_pickle=False) as arrays:
        for key, array in arrays.items():
            model, seed, name = key.rsplit("/", 2)
            answers.setdefault((model, int(seed)), {})[name] = array
    return answers


def summarise(scores: Scores) -> dict[str, dict[str, list[float]]]:
    """model -> metric -> [mean over seeds, low, high]. A metric with no cases is left out."""
    summary: dict[str, dict[str, list[float]]] = {}
    for model, seeds in scores.items():
        summary[model] = {}
        for metric, measure in seeds[0].items():
            if not math.isnan(measure.value):
                score = estimate([seed[metric] for seed in seeds])
                summary[model][metric] = [round(x, 4) for x in (score.value, *score.interval())]
    return summary


def provenance(command: str, accelerator: str | None, checksums: dict[str, str]) -> dict[str, Any]:
    packages = ("msa-lib", "torch", "numpy", "scipy", "scikit-learn")
    return {
        "command": command,
        "commit": _commit(),
        "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
        "hardware": hardware(accelerator),
        "data": checksums,
    }


def hardware(accelerator: str | None = None) -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cpu = f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores"
    return f"{accelerator}; {cpu}" if accelerator else cpu


def _commit() -> str | None:
    """The checkout's commit, marked `-dirty` if the library differs from it."""
    if not (PACKAGE.parent / ".git").exists():
        return None

    def git(*arguments: str) -> str:
        command = ["git", "-C", str(PACKAGE), *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    try:
        return git("rev-parse", "HEAD") + ("-dirty" if git("status", "--porcelain", ".") else "")
    except (OSError, subprocess.CalledProcessError):
        return None
