"""The search for `msa_lib/papers/ket/variants.py`. It scores MELD's validation split only.

    python -m tuning.ket WORKERS [MODEL]...

The log is `ket.json`, beside this file.
"""

import sys
from functools import cache, partial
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
    found["words-lr"] = (bag, list(ParameterGrid({"strength": [0.03, 0.1, 0.3, 1.0]} | balance)))
    return found


@cache
def meld():
    splits = load_dataset("meld")
    return DialogueTask(splits.train, splits.validation, load_knowledge("meld", splits.train))


def run(trial):
    variant = searches()[trial["model"]][0](**trial["options"])
    return trial | {"validation": validation_metrics(meld(), variant, choose_device())}


if __name__ == "__main__":
    workers, *names = sys.argv[1:]
    search(LOG, {k: v for k, v in searches().items() if k in names or not names}, run, int(workers))
