"""The search behind `msa_lib/papers/absa/variants.py`. It scores the validation split only.

    python -m tuning.absa WORKERS [MODEL]...

The log is `absa.json`, beside this file. The GloVe models are tuned on Laptop14 with parser trees
and two seeds a trial; the others on Rest14.
"""

import sys
from functools import cache, partial
from pathlib import Path

from sklearn.model_selection import ParameterGrid

from msa_lib.data.datasets import load_dataset
from msa_lib.models.absa.bag import BagSettings, ContextBag
from msa_lib.models.absa.tree_models import ASGCN, PWCN, RGAT, BiLSTM
from msa_lib.papers.absa.recipes import fine_tuned, on_glove
from msa_lib.papers.absa.task import AspectTask
from msa_lib.training.device import choose_device
from msa_lib.training.task import Variant
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")
ON_GLOVE = {"bilstm": BiLSTM, "asgcn-parser": ASGCN, "pwcn-parser": PWCN, "rgat-parser": RGAT}


def bag(**options):
    return Variant(ContextBag, BagSettings(**options))


def searches():
    """For each variant: the function that makes it, and the options to try."""
    grid = ParameterGrid({"rate": [1e-3, 3e-3], "dropout": [0.3, 0.5, 0.7]})
    found = {name: (partial(on_glove, network), list(grid)) for name, network in ON_GLOVE.items()}
    found["context-lr"] = (
        bag,
        list(ParameterGrid({"strength": [0.3, 3.0, 30.0], "reach": [3.0, 8.0]})),
    )
    lengths = [(4e-5, 6), (8e-5, 6), (8e-5, 10)]
    found["roberta-mlp"] = (
        fine_tuned,
        [{"rate": rate, "batch_size": 32, "epochs": epochs} for rate, epochs in lengths],
    )
    return found


@cache
def task_of(dataset):
    splits = load_dataset(dataset)
    return AspectTask(splits.train, splits.validation, {}, choose_device())


def run(trial):
    variant = searches()[trial["model"]][0](**trial["options"])
    task, seeds = (task_of("laptop14"), 2) if trial["model"] in ON_GLOVE else (task_of("rest14"), 1)
    return trial | {"validation": validation_metrics(task, variant, task.device, seeds)}


if __name__ == "__main__":
    search(LOG, searches(), run, *sys.argv[1:])
