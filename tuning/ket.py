"""The search for `msa_lib/papers/ket/variants.py`. It scores validation splits only.

    python -m tuning.ket WORKERS [MODEL]...

A model is tuned on MELD, or on the data set named after an `@`. The log is `ket.json`.
"""

import sys
from functools import lru_cache, partial
from pathlib import Path

from sklearn.model_selection import ParameterGrid

from msa_lib.data.datasets import load_dataset
from msa_lib.models.ket.bag import BagSettings, TurnBag
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.recipes import on_words
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.ket.variants import VARIANTS
from msa_lib.training.device import choose_device
from msa_lib.training.task import Variant
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")
ON_WORDS = ("ket", "clstm", "cnn", "cnn-clstm", "dialogue-rnn")


def bag(**options):
    return Variant(TurnBag, BagSettings(**options))


def searches():
    """For each variant: the function that makes it, and the options to try."""
    balance = {"balance": [0.25, 0.5]}
    grid = ParameterGrid({"rate": [1e-3, 3e-3], "dropout": [0.2, 0.4]} | balance)
    found = {
        name: (partial(on_words, VARIANTS[name].architecture), list(grid)) for name in ON_WORDS
    }
    bags = ParameterGrid({"strength": [0.03, 0.1, 0.3, 1.0]} | balance)
    for dataset in ("", "@emorynlp", "@dailydialog"):
        found[f"words-lr{dataset}"] = (bag, list(bags))
    shorter = ParameterGrid({"rate": [1e-3], "dropout": [0.2, 0.4]} | balance)
    found["ket@emorynlp"] = (found["ket"][0], list(shorter))
    # A fit of KET takes half an hour on DailyDialog, so KET is not tuned there: the CNN stands in.
    weights = ParameterGrid({"rate": [1e-3], "dropout": [0.2]} | balance)
    found["cnn@dailydialog"] = (found["cnn"][0], list(weights))
    return found


@lru_cache(maxsize=1)
def task(dataset):
    splits = load_dataset(dataset)
    return DialogueTask(splits.train, splits.validation, load_knowledge(dataset, splits.train))


def run(trial):
    variant = searches()[trial["model"]][0](**trial["options"])
    dataset = trial["model"].partition("@")[2] or "meld"
    return trial | {"validation": validation_metrics(task(dataset), variant, choose_device())}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
