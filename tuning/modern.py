"""The search for `msa_lib/papers/modern/variants.py`. It scores validation splits only.

    python -m tuning.modern WORKERS [modern@DATASET]...

A trial is one seed, and takes minutes on a CPU. The chapter shows the log.
"""

import sys
from functools import lru_cache

import numpy as np

from msa_lib.data.datasets import load_dataset
from msa_lib.evaluation import records
from msa_lib.papers.modern.recipes import fine_tuned
from msa_lib.papers.modern.related import related_to
from msa_lib.papers.modern.task import TargetTask
from msa_lib.training.device import choose_device
from msa_lib.training.grid import fit_one
from tuning.search import at_best_epoch, search

LOG = records.TRIALS
THINNED = {"sst": 4, "meld": 3}  # their trials train on one sentence or dialogue in so many

_SST, _MELD = {"epochs": 2}, {"epochs": 2, "batch_size": 4}
_GENTLE = {"rate": 3e-5, "epochs": 4, "batch_size": 16}
_MOSI = {"modalities": "ta"}  # text alone is the recorded control
TRIALS = {
    "sst": [
        _SST,
        _SST | {"ordinal": 1.0},
        _SST | {"average": 0.98},
        _SST | {"phrases": 1.0},
        _SST | {"trained_layers": 14},
        _SST | {"batch_size": 16, "rate": 3e-5},
    ],
    "rest14": [
        {},
        {"trained_layers": 14, "batch_size": 16},
        {"first": "laptop14"},
        {"depth": 0.75},
        {"encoder": "FacebookAI/roberta-large-mnli"},
        _GENTLE,
    ],
    "meld": [_MELD, _MELD | {"speakers": True}],
    "laptop14": [
        {},
        {"first": "rest14"},
        {"first": "rest14"} | _GENTLE,
        {"first": "sst"} | _GENTLE,
    ],
    "mosi": [_MOSI, _MOSI | {"neighbours": True, "batch_size": 4}],
}


def searches():
    return {f"modern@{name}": (fine_tuned, trials) for name, trials in TRIALS.items()}


@lru_cache(maxsize=1)
def task_on(name, first):
    splits, related = load_dataset(name), None
    if first:
        related, _ = related_to(splits, first)
    train = splits.train.take(np.flatnonzero(splits.train.units % THINNED.get(name, 1) == 0))
    return TargetTask(train, splits.validation, choose_device(), related)


def run(trial):
    variant = fine_tuned(**trial["options"])
    task = task_on(trial["model"].partition("@")[2], variant.settings.first)
    history = fit_one(task, trial["model"], variant, 0, task.device).history  # a record reuses it
    return trial | {"validation": at_best_epoch(history)}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
