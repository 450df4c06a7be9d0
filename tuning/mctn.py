"""The search for `msa_lib/papers/mctn/variants.py`. It scores `mosi`'s validation split only.

    python -m tuning.mctn WORKERS [MODEL]...

`mosi-poria`'s is no guide, as its video features have seen the labels. The log is `mctn.json`.
"""

import sys
from functools import cache, partial
from pathlib import Path

from sklearn.model_selection import ParameterGrid

from msa_lib.data.datasets import load_dataset
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.mctn.variants import BASELINES, VARIANTS, control, network, suited_to
from msa_lib.training.device import choose_device
from msa_lib.training.task import Variant
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")
SEEDS = 2


def bag(**options):
    return Variant(WordBag, WordBagSettings(**options))


def searches():
    """For each variant: the function that makes it, and the options to try."""
    grid = list(ParameterGrid({"rate": [1e-3, 3e-3, 1e-2], "dropout": [0.1, 0.3, 0.5]}))
    found = {
        name: (partial(network, VARIANTS[name].architecture), grid) for name in ("mctn", *BASELINES)
    }
    found["mctn-no-translation"] = (control, grid)
    return found | {"words-linear": (bag, [{"penalty": 3.0**k} for k in range(-4, 5)])}


@cache
def mosi():
    splits = load_dataset("mosi")
    return splits, StreamTask(splits.train, splits.validation)


def run(trial):
    (splits, task), name = mosi(), trial["model"]
    variant = suited_to(splits, {name: searches()[name][0](**trial["options"])})[name]
    return trial | {"validation": validation_metrics(task, variant, choose_device(), SEEDS)}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
