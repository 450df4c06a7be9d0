"""The search for `from_sentences` in `msa_lib/papers/rntn/variants.py`, on SST's validation split.

    python -m tuning.sentences WORKERS

The sentences are given as a user's table would be: plain text, positive or negative, with no
tree and no phrase label. The log is `sentences.json`.
"""

import sys
from functools import cache, partial
from pathlib import Path

import numpy as np

from msa_lib.data.datasets import load_dataset
from msa_lib.data.forest import NEUTRAL
from msa_lib.data.sentences import parse_sentences
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.papers.rntn.variants import VARIANTS, from_sentences
from msa_lib.training.device import choose_device
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")


def searches():
    return {
        "rntn": (
            partial(from_sentences, VARIANTS["rntn"]),
            [{"length_power": power} for power in (0.0, 1.0, 2.0)],
        ),
        "nb": (partial(from_sentences, VARIANTS["nb"]), [{}]),  # for comparison
    }


def as_table(forest):
    polar = forest.take(np.flatnonzero(forest.labels[forest.roots] != NEUTRAL))
    labels = polar.labels[polar.roots] > NEUTRAL
    return parse_sentences(polar.texts).with_labels(labels, ("negative", "positive"))


@cache
def task():
    splits = load_dataset("sst")
    return TreeTask(as_table(splits.train), as_table(splits.validation))


def run(trial):
    variant = searches()[trial["model"]][0](**trial["options"])
    return trial | {"validation": validation_metrics(task(), variant, choose_device(), seeds=2)}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
