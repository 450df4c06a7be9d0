"""The search for `msa_lib/papers/aobert/variants.py`. It scores `mosi`'s validation split only.

    python -m tuning.aobert WORKERS [MODEL]...

A trial is one seed, and takes minutes on a CPU. The log is `aobert.json`.
"""

import sys
from functools import cache
from pathlib import Path

from msa_lib.data.datasets import load_dataset
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.aobert.variants import fine_tuned, suited_to, text_only
from msa_lib.training.device import choose_device
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")


def searches():
    """For each variant: the function that makes it, and the options to try."""
    grid = [
        {"rate": rate, "head_rate": head_rate, "epochs": epochs}
        for rate, head_rate, epochs in [
            (4e-5, 5e-4, 2),
            (8e-5, 1e-4, 2),
            (8e-5, 1e-4, 4),
        ]
    ]
    return {"aobert": (fine_tuned, grid), "bert-text": (text_only, grid)}


@cache
def mosi():
    splits = load_dataset("mosi")
    return splits, PieceTask(splits.train, splits.validation)


def run(trial):
    (splits, task), name = mosi(), trial["model"]
    variant = suited_to(splits, {name: searches()[name][0](**trial["options"])})[name]
    return trial | {"validation": validation_metrics(task, variant, choose_device())}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
